// SPDX-License-Identifier: MIT
/* Checks that this process may read the kernel's memory. */
#include "kernel/live/privilege.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/proc/host.h"
#include "machine/arch.h"

#define ADDRESS_DIGITS 16
/* What a report has open at once. Tracing takes more, and says so when it fails. */
#define FILE_DESCRIPTORS_NEEDED 15

/* The verifier's log shows the addresses of maps. */
static void mask_kernel_addresses(char *text)
{
	for (char *at = text; (at = strstr(at, "ff")); at++)
		if (strspn(at, "0123456789abcdef") == ADDRESS_DIGITS)
			memset(at, 'x', ADDRESS_DIGITS);
}

__attribute__((format(printf, 2, 0))) static int print_libbpf(enum libbpf_print_level level,
							      const char *format, va_list args)
{
	AUTO(memory_free) char *text = NULL;

	if (!log_debug_enabled() || level == LIBBPF_DEBUG || vasprintf(&text, format, args) < 0)
		return 0;
	mask_kernel_addresses(text);
	return fputs(text, stderr);
}

/* Without them, libbpf fails for reasons that sound like the kernel's fault. */
static int check_file_descriptors(void)
{
	int fds[FILE_DESCRIPTORS_NEEDED], count = 0, err = 0;

	while (count < FILE_DESCRIPTORS_NEEDED && !err) {
		fds[count] = open("/", O_PATH | O_CLOEXEC);
		err = fds[count] < 0 ? -errno : 0;
		count += !err;
	}
	while (count--)
		close(fds[count]);
	return err == -EMFILE ? log_errno(err, "cannot start") : 0;
}

int privilege_check(void)
{
	libbpf_set_print(print_libbpf);

	if (ARCH_LACKS_CENSUS)
		return log_error(ERR_UNSUPPORTED,
				 "the census knows the page tables of x86-64 and arm64 only");
	/* CAP_BPF and CAP_PERFMON load the programs, but only this one shows physical addresses. */
	if (!host_grants_admin())
		return log_error(
			ERR_UNSUPPORTED,
			"missing CAP_SYS_ADMIN (which includes CAP_BPF and CAP_PERFMON), needed to read the kernel's pages; run it as root, with sudo, or in a container add --cap-add SYS_ADMIN");
	if (!host_in_initial_namespace(NAMESPACE_USER))
		return log_error(
			ERR_UNSUPPORTED,
			"CAP_SYS_ADMIN and CAP_BPF do not count inside a user namespace; run it as the host's root");
	if (host_without_lockdown() == PRESENCE_MISSING)
		return log_error(
			ERR_UNSUPPORTED,
			"kernel lockdown (confidentiality) forbids reading kernel memory; boot with lockdown=integrity or without lockdown");
	if (!host_page_size_fits())
		return log_error(
			ERR_UNSUPPORTED,
			"pages of %ld bytes are not handled; run a kernel with 4 KiB pages",
			sysconf(_SC_PAGESIZE));
	if (host_is_xen_pv())
		return log_error(
			ERR_UNSUPPORTED,
			"this is a Xen PV domain, whose page tables hold machine frames that memacct cannot turn into PFNs; run the domain as PVH or HVM");
	return check_file_descriptors();
}

static bool program_loads(const struct bpf_insn *program, size_t count)
{
	AUTO(fd_close)
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", program, count, NULL);

	return fd >= 0;
}

/* Lockdown takes the helper away, and securityfs need not be mounted to tell us so. */
static bool kernel_reads_forbidden(void)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_X,
		  .dst_reg = BPF_REG_1,
		  .src_reg = BPF_REG_10 },
		{ .code = BPF_ALU64 | BPF_ADD, .dst_reg = BPF_REG_1, .imm = -8 },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_2, .imm = 8 },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_3 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read_kernel },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};

	/* The last two instructions alone make a program that calls nothing. */
	return program_loads(program + ARRAY_SIZE(program) - 2, 2) &&
	       !program_loads(program, ARRAY_SIZE(program));
}

int privilege_explain_load_failure(int err)
{
	if (err == -ENOMEM || err == -EMFILE || err == -ENFILE)
		return log_errno(err, "cannot load the BPF programs");
	if (err == -EPERM || err == -ENOSYS)
		return log_error(
			ERR_UNSUPPORTED,
			"the bpf() system call is denied (%s); allow it in the seccomp or LSM policy, on a kernel with CONFIG_BPF_SYSCALL=y",
			strerror(-err));
	if (kernel_reads_forbidden())
		return log_error(
			ERR_UNSUPPORTED,
			"BPF may not read kernel memory, as under lockdown=confidentiality; boot with lockdown=integrity or without lockdown");
	return log_error(
		ERR_UNSUPPORTED,
		"this kernel rejects the BPF programs (%s); use Linux 5.10 or later with CONFIG_BPF_EVENTS=y, or add --debug to see why",
		strerror(-err));
}
