package s3

import (
	"context"
	"net"
	"time"
)

// idleTimeout is how long a connection may go without sending or receiving a byte.
const idleTimeout = 30 * time.Second

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return idleTimeoutConn{conn}, nil
}

// idleTimeoutConn fails after idleTimeout without traffic. There is no overall timeout, since an upload may take any time.
type idleTimeoutConn struct{ net.Conn }

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(idleTimeout)) // on a closed connection, the write fails too
	return c.Conn.Write(p)
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	_ = c.SetDeadline(time.Now().Add(idleTimeout))
	return n, err
}
