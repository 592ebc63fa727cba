package main

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

const megabyte = 1_000_000

// writeFile repeats one random megabyte, numbered so that no two are alike.
func writeFile(w io.Writer, seed uint64, size int64) {
	block, random := make([]byte, megabyte), rand.New(rand.NewPCG(seed, 0))
	for i := range block {
		block[i] = byte(random.Uint32())
	}
	for at := int64(0); at < size; at += megabyte {
		binary.LittleEndian.PutUint64(block, uint64(at))
		w.Write(block)
	}
}

// serveFile lists one record with a file, and counts the uploads that equal it.
func serveFile(seed uint64, size int64) {
	expected := crc32.NewIEEE()
	writeFile(expected, seed, size)
	var mutex sync.Mutex
	var began, ended time.Time
	right, wrong := 0, 0
	http.HandleFunc("GET /assets", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, []byte(`[{"id":1,"url":"/file"}]`))
	})
	http.HandleFunc("GET /file", func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		began = time.Now()
		mutex.Unlock()
		w.Header().Set("Content-Length", fmt.Sprint(size))
		writeFile(w, seed, size)
	})
	http.HandleFunc("POST /upload", func(w http.ResponseWriter, r *http.Request) {
		sum := crc32.NewIEEE()
		io.CopyBuffer(sum, r.Body, make([]byte, megabyte))
		mutex.Lock()
		defer mutex.Unlock()
		if ended = time.Now(); sum.Sum32() == expected.Sum32() {
			right++
		} else {
			wrong++
		}
		reply(w, http.StatusCreated, []byte(`{"id":1}`))
	})
	http.HandleFunc("GET /verdict", func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		fmt.Fprintf(w, `{"right":%d,"wrong":%d,"seconds":%f}`, right, wrong, ended.Sub(began).Seconds())
	})
	listenAndServe()
}
