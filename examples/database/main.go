// Command database adds Go to a spider file, and has the items written to an SQL database of its own, each exactly once:
//
//	go run ./examples/database examples/suppliers.yaml suppliers.sqlite
//
// Kill it at any moment, and run it again.
package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"os"

	_ "github.com/ncruces/go-sqlite3/driver"

	"github.com/dogged-crawler/dogged"
)

// The table has no unique key on purpose: it is the cursor that keeps an item from being written twice.
const schema = `
CREATE TABLE IF NOT EXISTS items (type TEXT, key TEXT, fields TEXT);
CREATE TABLE IF NOT EXISTS progress (cursor TEXT);
INSERT INTO progress SELECT '' WHERE NOT EXISTS (SELECT 1 FROM progress);`

type database struct{ *sql.DB }

func (db database) Cursor(ctx context.Context) (cursor string, err error) {
	err = db.QueryRowContext(ctx, "SELECT cursor FROM progress").Scan(&cursor)
	return cursor, err
}

func (db database) Write(ctx context.Context, batch dogged.Batch) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	moved, err := tx.ExecContext(ctx, "UPDATE progress SET cursor = ? WHERE cursor = ?", batch.Cursor, batch.After)
	if err != nil {
		return err
	}
	if n, err := moved.RowsAffected(); n != 1 {
		return errors.Join(errors.New("another worker has written this batch"), err)
	}
	for _, item := range batch.Items {
		_, err := tx.ExecContext(ctx, "INSERT INTO items VALUES (?, ?, ?)", item.Type, item.Key, string(item.Value))
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: database SPIDER.yaml DATABASE")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, spiderFile, databaseFile string) error {
	spider, err := dogged.LoadSpider(spiderFile)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite3", databaseFile)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return err
	}
	spider.Sinks = map[string]dogged.Sink{"database": database{db}}
	spider.Progress = func(r dogged.Result) { log.Printf("%d done, %d pending, %d items", r.Done, r.Pending, r.Items) }
	_, err = dogged.Run(ctx, spider, dogged.Options{})
	return err
}
