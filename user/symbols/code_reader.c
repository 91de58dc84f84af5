// SPDX-License-Identifier: MIT
/* Finds the very file that a process had mapped, and reads each part of it when first asked. */
#include "symbols/code_reader.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "symbols/call_frames.h"
#include "symbols/debug_file.h"
#include "symbols/demangled.h"
#include "symbols/elf_file.h"
#include "symbols/elf_symbols.h"
#include "symbols/perf_map.h"
#include "symbols/source_lines.h"

/* So that the functions of any address fit an answer. Most are far shorter. */
#define INLINED_NAME_BYTES 600
#define NAME_BYTES 4000
_Static_assert(INLINED_MAX * 3 * (INLINED_NAME_BYTES + 16) + 3 * NAME_BYTES < CODE_ANSWER_BYTES,
	       "fits");

/* What is opened here stays so until the process ends. */
struct code_file {
	int fd;
	int root; /* of its process, which may have debug files of its own */
	Elf *elf;
	Dwarf_CFI *call_frames;
	bool named;
	struct elf_symbols *symbols;
	struct source_lines lines;
	struct perf_map generated;
};

struct code_reader {
	int our_root;
	struct code_file *by_id[USER_FILE_FIRST + USER_FILES_MAX];
	size_t answer_bytes;
	char answer[CODE_ANSWER_BYTES];
};

/* Overlayfs and Btrfs show another device than the kernel's own, and the former other top bits. */
static bool is_same_file(int fd, const struct user_file_identity *identity)
{
	struct stat status;

	return !fstat(fd, &status) && (__u32)status.st_ino == (__u32)identity->inode &&
	       status.st_size == identity->bytes && status.st_mtim.tv_sec == identity->modified_s &&
	       status.st_mtim.tv_nsec == identity->modified_ns;
}

/* Writes the path backwards from the end of `out`, and returns where it starts. */
const char *code_path(const struct user_file *seen, char out[CODE_PATH_BYTES])
{
	char *start = out + sizeof(seen->path);

	*start = '\0';
	for (size_t used = 0, length; used < seen->path_bytes; used += length + 1) {
		length = strlen(seen->path + used);
		start -= length;
		memcpy(start, seen->path + used, length);
		*--start = '/';
	}
	return start;
}

static bool take_if_same(struct code_file *file, const struct user_file *seen, int fd)
{
	file->fd = fd;
	if (fd >= 0 && !is_same_file(fd, &seen->identity))
		fd_close(&file->fd);
	return file->fd >= 0;
}

static void open_file(struct code_file *file, const struct user_file *seen, int our_root)
{
	char joined[CODE_PATH_BYTES], link[96];
	const char *path = code_path(seen, joined);

	(void)snprintf(link, sizeof(link), "/proc/%u/root", seen->pid);
	file->root = open(link, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (file->root < 0)
		file->root = our_root;
	(void)snprintf(link, sizeof(link), "/proc/%u/map_files/%llx-%llx", seen->pid, seen->start,
		       seen->end);
	if (!seen->inner_pid && (take_if_same(file, seen, elf_open_regular(AT_FDCWD, link)) ||
				 take_if_same(file, seen, elf_open_in_root(file->root, path, 0)) ||
				 take_if_same(file, seen, elf_open_regular(AT_FDCWD, path))))
		file->elf = elf_start(file->fd, ELF_C_READ_MMAP);
}

static bool find_address(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		*address = offset - segment.p_offset + segment.p_vaddr;
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return true;
	}
	return false;
}

static struct unwind_rule find_rule(struct code_file *file, uint64_t offset)
{
	uint64_t address;

	if (!find_address(file->elf, offset, &address))
		return unwind_rule_by_habit(0);
	if (gelf_getclass(file->elf) != ELFCLASS64)
		return (struct unwind_rule){ 0 };
	file->call_frames = file->call_frames ?: dwarf_getcfi_elf(file->elf);
	return call_frames_rule(file->call_frames, address);
}

static Dwarf *start_dwarf(int fd)
{
	return dwarf_begin_elf(elf_start(fd, ELF_C_READ_MMAP), DWARF_C_READ, NULL);
}

/* Left to itself, libdw would open whatever path the file gives for its shared entries. */
static bool join_shared_entries(Dwarf *dwarf, int root, int our_root)
{
	const char *path;
	const void *id;
	Dwarf *shared;
	int fd;

	if (!dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id))
		return true;
	fd = debug_file_open_shared(dwarf, root);
	shared = start_dwarf(fd < 0 ? debug_file_open_shared(dwarf, our_root) : fd);
	if (!shared || dwelf_dwarf_gnu_debugaltlink(shared, &path, &id))
		return false;
	dwarf_setalt(dwarf, shared);
	return true;
}

static void read_names(struct code_file *file, const struct code_request *request, int our_root)
{
	char joined[CODE_PATH_BYTES];
	const char *path = code_path(&request->file, joined);
	Dwarf *dwarf;
	int debug;

	file->named = true;
	if (elf_symbols_read(file->fd, &file->symbols) || request->without_debug)
		return;
	debug = debug_file_open(file->elf, path, file->root);
	if (debug < 0)
		debug = debug_file_open(file->elf, path, our_root);
	if (debug >= 0)
		elf_symbols_add(file->symbols, debug);
	dwarf = start_dwarf(debug < 0 ? file->fd : debug);
	if (dwarf && join_shared_entries(dwarf, file->root, our_root))
		file->lines.dwarf = dwarf;
}

static void answer_function(struct code_reader *reader, const struct source_place *place, int limit)
{
	const char *symbol = place->function ?: "";
	AUTO(memory_free) char *name = demangled(symbol);

	reader->answer_bytes +=
		1 + snprintf(reader->answer + reader->answer_bytes,
			     sizeof(reader->answer) - reader->answer_bytes, "%.*s%c%.*s%c%.*s%c%d",
			     limit, name ?: symbol, 0, limit, symbol, 0, limit, place->file ?: "",
			     0, place->line);
}

static const char *generated_name(struct code_file *file, const struct code_request *request)
{
	const int64_t boot_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);

	perf_map_update(
		&file->generated,
		&(struct perf_map_writer){
			.root = file->root,
			.pid = request->file.inner_pid,
			.uid = request->file.uid,
			.started_s = (boot_ns + (int64_t)request->file.identity.inode) / NS_PER_S,
		});
	return perf_map_find(&file->generated, request->offset);
}

static void answer_names(struct code_reader *reader, struct code_file *file,
			 const struct code_request *request)
{
	struct source_place places[INLINED_MAX] = { 0 };
	const char *symbol = NULL;
	size_t count = 1;
	uint64_t address;

	if (request->file.inner_pid) {
		symbol = generated_name(file, request);
	} else if (file->elf && is_same_file(file->fd, &request->file.identity)) {
		/* That check is for a file that was overwritten since it was opened. */
		if (!file->named)
			read_names(file, request, reader->our_root);
		symbol = file->symbols ? elf_symbols_find(file->symbols, request->offset) : NULL;
		if (find_address(file->elf, request->offset, &address))
			count = source_lines_find(&file->lines, address, places) ?: 1;
	}
	places[count - 1].function = symbol ?: places[count - 1].function;
	for (size_t i = 0; i < count; i++)
		answer_function(reader, &places[i],
				i + 1 < count ? INLINED_NAME_BYTES : NAME_BYTES);
}

static void answer(struct code_reader *reader, struct code_file *file,
		   const struct code_request *request)
{
	reader->answer_bytes = request->question == CODE_OPEN;
	if (request->question == CODE_NAMES)
		answer_names(reader, file, request);
	if (request->question == CODE_RULE) {
		const struct unwind_rule rule = find_rule(file, request->offset);

		memcpy(reader->answer, &rule, sizeof(rule));
		reader->answer_bytes = sizeof(rule);
	}
}

/* The limit on data includes what was inherited. */
static void set_limits(int64_t memory_bytes)
{
	AUTO(stream_close) FILE *sizes = fopen("/proc/self/statm", "re");
	char line[256], *field = line;
	struct rlimit limit;
	rlim_t pages = 0;

	if (sizes && fgets(line, sizeof(line), sizes))
		for (int i = 0; i < 6; i++)
			pages = strtoull(field, &field, 10);
	limit.rlim_cur = limit.rlim_max = pages * getpagesize() + memory_bytes;
	setrlimit(RLIMIT_DATA, &limit);
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

void code_reader_serve(int socket, void *memory_bytes)
{
	static struct code_reader reader;
	struct code_request request;

	set_limits(*(const int64_t *)memory_bytes);
	reader.our_root = open("/", O_PATH | O_CLOEXEC);
	while (recv(socket, &request, sizeof(request), 0) == sizeof(request)) {
		struct code_file **file = &reader.by_id[request.file.id];

		if (!*file) {
			*file = calloc(1, sizeof(**file));
			if (!*file)
				return;
			open_file(*file, &request.file, reader.our_root);
		}
		answer(&reader, *file, &request);
		send(socket, reader.answer, reader.answer_bytes, MSG_NOSIGNAL);
	}
}
