package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"time"
)

var live [][]byte

func dive(depth int) int {
	if depth == 0 {
		return 0
	}
	return dive(depth-1) + 1
}

func filled(size int) []byte {
	block := make([]byte, size)
	for i := 0; i < size; i += 512 {
		block[i] = 1
	}
	return block
}

func main() {
	var mode string
	var mib int
	fmt.Scan(&mode, &mib)
	switch mode {
	case "library":
		done := make(chan int)
		go func() { time.Sleep(time.Millisecond); done <- dive(1000000) }()
		_, noFile := os.CreateTemp("", "notes")
		_, noChance := rand.Read(make([]byte, 8))
		if <-done == 0 || noFile != nil || noChance != nil {
			os.Exit(1)
		}
	case "array":
		live = append(live, filled(mib<<20))
	case "objects":
		live = make([][]byte, mib<<10)
		for i := 0; i < 3*len(live); i++ {
			live[i%len(live)] = filled(1000)
		}
	default:
		panic(mode)
	}
	fmt.Println("ok")
}
