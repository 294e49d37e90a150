package postgres

import (
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

type columns struct {
	c      *conn
	reader *pgconn.ResultReader
}

func (r columns) Text(i int) string { return string(r.reader.Values()[i]) }
func (r columns) Blob(i int) []byte { return append([]byte(nil), r.reader.Values()[i]...) }

func (r columns) Int64(i int) int64 {
	value := r.reader.Values()[i]
	switch oid := r.reader.FieldDescriptions()[i].DataTypeOID; {
	case value == nil:
	case oid == pgtype.Int8OID:
		return int64(binary.BigEndian.Uint64(value))
	case oid == pgtype.Int4OID:
		return int64(int32(binary.BigEndian.Uint32(value)))
	case oid == pgtype.Int2OID:
		return int64(int16(binary.BigEndian.Uint16(value)))
	case oid == pgtype.BoolOID:
		return int64(value[0])
	default:
		r.c.Fail(fmt.Errorf("column %s is of type %d, which is no integer", r.reader.FieldDescriptions()[i].Name, oid))
	}
	return 0
}
