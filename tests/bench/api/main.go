// The benchmark's two systems in one server: a shop that lists orders, and an ERP that takes sales.
//
//	api serve SEED COUNT MS CUSTOMERS  print the address, then serve; each write takes MS milliseconds
//	api orders SEED COUNT              print the orders as JSON Lines
//	api judge SEED COUNT               judge JSON Lines of sales on standard input
//	api files SEED MB                  print the address, then serve a file of that size and take it back
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"sync"
	"time"
)

const pageSize = 250

var externalID = regexp.MustCompile(`"externalId": ?"\d+"`)

type server struct {
	seed    uint64
	count   int
	pages   [][]byte
	latency time.Duration

	ordersRead chan struct{} // closed when the last page has gone out
	lastPage   sync.Once

	mutex           sync.Mutex
	singles, groups [][]byte // request bodies, judged only after the run
	sales, calls    int
	contacts        int
	arrivals        []int64 // of each write, in microseconds since 1970
}

func (s *server) render() {
	for start := 0; start < s.count; start += pageSize {
		page, end := []byte(`{"orders":[`), min(start+pageSize, s.count)
		for i := start; i < end; i++ {
			page = append(newOrder(s.seed, i).appendJSON(page), ',')
		}
		next := "null"
		if end < s.count {
			next = fmt.Sprintf(`"%d"`, end/pageSize)
		}
		s.pages = append(s.pages, bytes.Clone(fmt.Appendf(page[:len(page)-1], `],"next":%s}`, next)))
	}
}

func reply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	w.Write(body)
}

func (s *server) countCall() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.calls++
}

func (s *server) list(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.URL.Query().Get("after"))
	s.countCall()
	reply(w, http.StatusOK, s.pages[page])
	if page == len(s.pages)-1 {
		s.lastPage.Do(func() { close(s.ordersRead) })
	}
}

func (s *server) get(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	reply(w, http.StatusOK, newOrder(s.seed, id-firstID).appendJSON(nil))
}

// arrival waits for the write with that index, and tells when it came.
func (s *server) arrival(w http.ResponseWriter, r *http.Request) {
	index, _ := strconv.Atoi(r.PathValue("index"))
	for range 10000 {
		s.mutex.Lock()
		arrivals := s.arrivals
		s.mutex.Unlock()
		if index < len(arrivals) {
			fmt.Fprint(w, arrivals[index])
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	http.Error(w, "no write came", http.StatusGatewayTimeout)
}

// create answers with {"id", "externalId"} for each sale in the body.
func (s *server) create(r *http.Request, into *[][]byte) []byte {
	arrival := time.Now()
	body, _ := io.ReadAll(r.Body)
	keys := externalID.FindAll(body, -1)
	time.Sleep(s.latency - time.Since(arrival))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	*into = append(*into, body)
	s.arrivals = append(s.arrivals, arrival.UnixMicro())
	s.calls++
	for i, key := range keys {
		s.sales++
		keys[i] = fmt.Appendf(nil, `{"id":"S%d",%s}`, s.sales, key)
	}
	return bytes.Join(keys, []byte(","))
}

func (s *server) verdict(w http.ResponseWriter, _ *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	received := s.singles
	for _, body := range s.groups {
		var group struct{ Inputs []json.RawMessage }
		json.Unmarshal(body, &group)
		for _, input := range group.Inputs {
			received = append(received, input)
		}
	}
	json.NewEncoder(w).Encode(judge(s.seed, s.count, received))
}

func (s *server) serve() {
	s.render()
	http.HandleFunc("GET /orders", s.list)
	http.HandleFunc("GET /orders/{id}", s.get)
	http.HandleFunc("GET /customers", s.listCustomers)
	http.HandleFunc("GET /customers/{id}", s.getCustomer)
	http.HandleFunc("POST /contacts/batch", s.createContacts)
	http.HandleFunc("GET /no-orders", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, []byte(`{"orders":[],"next":null}`))
	})
	http.HandleFunc("GET /arrivals/{index}", s.arrival)
	http.HandleFunc("GET /arrivals", func(w http.ResponseWriter, _ *http.Request) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		json.NewEncoder(w).Encode(s.arrivals)
	})
	http.HandleFunc("GET /verdict", s.verdict)
	http.HandleFunc("POST /sales", func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusCreated, s.create(r, &s.singles))
	})
	http.HandleFunc("POST /sales/batch", func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusCreated, fmt.Appendf(nil, `{"results":[%s]}`, s.create(r, &s.groups)))
	})
	http.HandleFunc("GET /progress", func(w http.ResponseWriter, _ *http.Request) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		fmt.Fprintf(w, `{"sales":%d,"contacts":%d,"calls":%d}`, s.sales, s.contacts, s.calls)
	})
	listenAndServe()
}

func listenAndServe() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}

func main() {
	seed, _ := strconv.ParseUint(os.Args[2], 10, 64)
	count, _ := strconv.Atoi(os.Args[3])
	switch os.Args[1] {
	case "serve":
		latency, _ := time.ParseDuration(os.Args[4] + "ms")
		if customers, _ := strconv.Atoi(os.Args[5]); customers > 0 {
			customerCount, servesCustomers = customers, true
		}
		(&server{seed: seed, count: count, latency: latency, ordersRead: make(chan struct{})}).serve()
	case "files":
		serveFile(seed, int64(count)*megabyte)
	case "orders":
		out := bufio.NewWriter(os.Stdout)
		for i := range count {
			out.Write(append(newOrder(seed, i).appendJSON(nil), '\n'))
		}
		out.Flush()
	case "judge":
		text, _ := io.ReadAll(os.Stdin)
		json.NewEncoder(os.Stdout).Encode(judge(seed, count, bytes.Split(bytes.TrimSpace(text), []byte("\n"))))
	}
}
