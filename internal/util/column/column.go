// Package column takes one field from each item of a list. The batched queries take their rows in that form.
package column

// Of returns one field of each row. The result is never nil, which PostgreSQL would read as NULL.
func Of[Row, Field any](rows []Row, field func(Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i, row := range rows {
		fields[i] = field(row)
	}
	return fields
}

func Strings[T ~string](values []T) []string {
	return Of(values, func(v T) string { return string(v) })
}
