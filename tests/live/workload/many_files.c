// SPDX-License-Identifier: MIT
/* A process whose pages are touched by code from very many files. */
#include "workload.h"

#include <sys/mman.h>
#include <unistd.h>

/* The linker puts touch() between these two. It calls nothing, so it runs at any address. */
extern const char __start_copied_code[], __stop_copied_code[];

__attribute__((used, section("copied_code"))) static void touch(volatile char *page)
{
	*page = 1;
}

/* code_files COUNT: a page for each of so many memfds, touched by the code in that one. */
WORKLOAD(code_files)
{
	size_t count = workload_number(argv[0]);
	ssize_t bytes = (ssize_t)((uintptr_t)__stop_copied_code - (uintptr_t)__start_copied_code);
	char *region = workload_map(count * PAGE_BYTES, MAP_PRIVATE, -1);

	for (size_t i = 0; i < count; i++) {
		int fd = memfd_create("code", 0);
		void *code;

		workload_check(write(fd, __start_copied_code, bytes) == bytes, "write");
		code = mmap(NULL, bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
		workload_check(code != MAP_FAILED, "mmap");
		((void (*)(volatile char *))code)(region + i * PAGE_BYTES);
		close(fd);
	}
}
