package worker

import "sync"

// sizeLimit remembers how large a batch the database can take, so that not every batch has to
// time out before it is halved. Its zero value sets no limit.
type sizeLimit struct {
	mu   sync.Mutex
	most int
}

// fit returns how many of n items may go together.
func (l *sizeLimit) fit(n int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.most == 0 {
		return n
	}
	return min(n, l.most)
}

// failed notes that a batch of n was too large.
func (l *sizeLimit) failed(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.most = (n + 1) / 2
}

// passed notes that a batch of n was committed. If it was at the limit, the limit rises by a sixteenth.
func (l *sizeLimit) passed(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n == l.most {
		l.most += max(l.most/16, 1)
	}
}
