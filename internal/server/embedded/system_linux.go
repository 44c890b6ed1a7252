package embedded

import "syscall"

const nobody = 65534

// dieWithParent has the kernel send SIGQUIT, PostgreSQL's immediate shutdown,
// when the thread that started the child ends.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGQUIT }

// reach returns the name by which a child running as a finds the folder that
// it inherits as descriptor 3. Going through the descriptor skips the folder's
// parents, which may be closed to a.
func reach(a account, folder string) string {
	if a.uid == self().uid {
		return folder
	}
	return "/proc/self/fd/3"
}
