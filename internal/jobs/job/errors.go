package job

import "fmt"

// InputError is an error in what the caller sent or asked for, as opposed to a failure of the server.
type InputError struct {
	error
	// Field, if set, is the part of the input that is at fault, so that a form can show the error beside it.
	Field Field
}

// Field is a part of a job, a schedule or a version. Its value is the name of the dashboard's field for it.
type Field string

// The fields that the queue and the projects may find at fault.
const (
	SpiderField   Field = "spider"
	VersionField  Field = "version"
	ArgsField     Field = "args"
	SettingsField Field = "settings"
	NameField     Field = "name"
	CronField     Field = "_cron"
	ZoneField     Field = "_zone"
)

// InputErrorf formats an [InputError].
func InputErrorf(format string, args ...any) error { return FieldErrorf("", format, args...) }

// FieldErrorf formats an [InputError] in one field.
func FieldErrorf(field Field, format string, args ...any) error {
	return InputError{fmt.Errorf(format, args...), field}
}
