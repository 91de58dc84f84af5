// SPDX-License-Identifier: MIT
/* Anyone can write to /tmp, and pids repeat, so the file's owner and age are checked. */
#include "symbols/perf_map.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "symbols/elf_file.h"

/* "START SIZE name", in hex with or without 0x. */
static void add_line(struct perf_map *map, char *line)
{
	struct generated_function function, *added;
	char *size, *name;

	function.start = strtoull(line, &size, 16);
	function.bytes = strtoull(size, &name, 16);
	if (size == line || name == size || *name != ' ')
		return;
	function.name = name + strspn(name, " ");
	added = *function.name ? ARRAY_PUSH(&map->functions) : NULL;
	if (added)
		*added = function;
}

static bool is_trusted(const struct stat *status, const struct perf_map_writer *writer)
{
	return (status->st_uid == writer->uid || !status->st_uid) && status->st_nlink == 1 &&
	       status->st_mtime >= writer->started_s - 1 && status->st_size <= PERF_MAP_BYTES_MAX;
}

void perf_map_update(struct perf_map *map, const struct perf_map_writer *writer)
{
	AUTO(fd_close) int fd = -1;
	struct stat status;
	char path[32], *rest;

	(void)snprintf(path, sizeof(path), "/tmp/perf-%u.map", writer->pid);
	fd = elf_open_in_root(writer->root, path, O_NOFOLLOW);
	if (fd < 0 || fstat(fd, &status) || !is_trusted(&status, writer) ||
	    status.st_size == map->bytes)
		return;
	perf_map_free(map);
	map->text = calloc(1, status.st_size + 1);
	map->bytes = status.st_size;
	if (!map->text || read(fd, map->text, map->bytes) < 0)
		return;
	for (char *line = strtok_r(map->text, "\r\n", &rest); line;
	     line = strtok_r(NULL, "\r\n", &rest))
		add_line(map, line);
}

void perf_map_free(struct perf_map *map)
{
	free(map->text);
	ARRAY_FREE(&map->functions);
	*map = (struct perf_map){ 0 };
}

/* Code is replaced as a program runs, so the last line counts. */
const char *perf_map_find(const struct perf_map *map, uint64_t address)
{
	for (size_t i = map->functions.count; i--;)
		if (address - map->functions.items[i].start < map->functions.items[i].bytes)
			return map->functions.items[i].name;
	return NULL;
}
