package parallel

import "sync"

// Memo holds answers that work running side by side would each work out alike. Its zero value is empty.
type Memo[K comparable, V any] struct{ answers sync.Map }

// Load returns an answer, if there is one yet.
func (m *Memo[K, V]) Load(question K) (answer V, known bool) {
	if found, known := m.answers.Load(question); known {
		return found.(V), true
	}
	return answer, false
}

// Store keeps an answer.
func (m *Memo[K, V]) Store(question K, answer V) { m.answers.Store(question, answer) }

// Once holds answers that cost too much to work out twice: whoever asks second waits. Its zero value is empty.
type Once[K comparable, V any] struct{ answers sync.Map }

// Of returns the answer to a question, and does the work if nobody has asked it before.
func (o *Once[K, V]) Of(question K, work func() (V, error)) (V, error) {
	answer, asked := o.answers.Load(question)
	if !asked {
		answer, _ = o.answers.LoadOrStore(question, sync.OnceValues(work))
	}
	return answer.(func() (V, error))()
}

// Value is Of for work that cannot fail.
func (o *Once[K, V]) Value(question K, work func() V) V {
	answer, _ := o.Of(question, func() (V, error) { return work(), nil })
	return answer
}
