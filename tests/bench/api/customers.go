package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

const firstCustomerID = 207119551

// Where customers are served, each sale must name its customer's contact in the ERP.
var (
	customerCount   = 1_000_000
	servesCustomers = false
)

func contactID(customer int) string { return "C" + strconv.Itoa(customer) }

// listCustomers keeps its caller waiting until the last page of orders has gone out.
func (s *server) listCustomers(w http.ResponseWriter, r *http.Request) {
	<-s.ordersRead
	s.countCall()
	start, _ := strconv.Atoi(r.URL.Query().Get("after"))
	page, end, next := []byte(`{"customers":[`), min(start+pageSize, customerCount), "null"
	for id := firstCustomerID + start; id < firstCustomerID+end; id++ {
		page = fmt.Appendf(page, `{"id":%d,"email":"c%[1]d@example.com"},`, id)
	}
	if end < customerCount {
		next = fmt.Sprintf(`"%d"`, end)
	}
	reply(w, http.StatusOK, fmt.Appendf(page[:len(page)-1], `],"next":%s}`, next))
}

func (s *server) getCustomer(w http.ResponseWriter, r *http.Request) {
	s.countCall()
	id, _ := strconv.Atoi(r.PathValue("id"))
	reply(w, http.StatusOK, fmt.Appendf(nil, `{"id":%d,"email":"c%[1]d@example.com"}`, id))
}

func (s *server) createContacts(w http.ResponseWriter, r *http.Request) {
	s.countCall()
	var group struct{ Inputs []map[string]string }
	json.NewDecoder(r.Body).Decode(&group)
	for _, contact := range group.Inputs {
		var customer int
		fmt.Sscanf(contact["email"], "c%d@", &customer)
		contact["id"] = contactID(customer)
	}
	s.mutex.Lock()
	s.contacts += len(group.Inputs)
	s.mutex.Unlock()
	body, _ := json.Marshal(map[string]any{"results": group.Inputs})
	reply(w, http.StatusCreated, body)
}
