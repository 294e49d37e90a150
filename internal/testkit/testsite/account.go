package testsite

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
)

// Password is the password of the shop's only customer, whose user name is ada.
const Password = "open sesame & more"

// pagesPerSession is how many pages a session can fetch before it expires.
const pagesPerSession = 40

type account struct {
	mu        sync.Mutex
	pagesLeft map[string]int // by session ID
	logins    int
}

func (a *account) routes(mux *http.ServeMux) {
	a.pagesLeft = map[string]int{}
	mux.HandleFunc("GET /shop/login", showLogin)
	mux.HandleFunc("POST /shop/login", func(w http.ResponseWriter, r *http.Request) {
		token, err := r.Cookie("token")
		if err != nil || r.PostFormValue("token") != token.Value ||
			r.PostFormValue("user") != "ada" || r.PostFormValue("password") != Password {
			showLogin(w, r)
			return
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		session := rand.Text()
		a.pagesLeft[session], a.logins = pagesPerSession, a.logins+1
		http.SetCookie(w, &http.Cookie{Name: "session", Value: session, HttpOnly: true})
		http.Redirect(w, r, "/shop/", http.StatusSeeOther)
	})
	mux.HandleFunc("/shop/orders", func(w http.ResponseWriter, r *http.Request) {
		if a.checkSession(w, r) {
			writePage(w, `<a href="logout">Log out</a>`)
			for id := 1; id <= Products; id++ {
				fmt.Fprintf(w, `<a class="order" href="order/%d">Order %[1]d</a>`, id)
			}
		}
	})
	mux.HandleFunc("/shop/order/{id}", withID(func(w http.ResponseWriter, r *http.Request, id int) {
		if a.checkSession(w, r) {
			writePage(w, `<h1>Order %d</h1>`, id)
		}
	}))
}

func showLogin(w http.ResponseWriter, _ *http.Request) {
	token := rand.Text()
	http.SetCookie(w, &http.Cookie{Name: "token", Value: token})
	writePage(w, `<form action="search"><input name="q"></form>
		<form method="post"><input type="hidden" name="token" value="%s"><input name="user"><input type="password" name="password"></form>`, token)
}

// checkSession counts a page against the session of r. If there is no live session, it redirects to the login and returns
// false.
func (a *account) checkSession(w http.ResponseWriter, r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if session, err := r.Cookie("session"); err == nil && a.pagesLeft[session.Value] > 0 {
		a.pagesLeft[session.Value]--
		return true
	}
	http.Redirect(w, r, "/shop/login?next="+r.URL.Path, http.StatusFound)
	return false
}

// Logins returns how many times the shop's customer has logged in.
func (s *Site) Logins() int {
	s.shop.account.mu.Lock()
	defer s.shop.account.mu.Unlock()
	return s.shop.account.logins
}
