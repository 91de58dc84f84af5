// SPDX-License-Identifier: MIT
/* Maps a BPF array in slices: Linux 6.12 and earlier enter all its pages without yielding. */
#include "kernel/trace/shared_map.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "base/minmax.h"

#define SLICE_BYTES ((size_t)2 << 20)

static size_t map_bytes(const struct bpf_map *map)
{
	return (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
}

void *shared_map_open(const struct bpf_map *map)
{
	const size_t bytes = map_bytes(map);
	char *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	for (size_t done = 0; done < bytes; done += SLICE_BYTES) {
		if (mmap(memory + done, MIN(bytes - done, SLICE_BYTES), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED, bpf_map__fd(map), (off_t)done) == MAP_FAILED) {
			const int cause = errno;

			shared_map_close(map, memory);
			errno = cause;
			return NULL;
		}
	}
	return memory;
}

void shared_map_close(const struct bpf_map *map, void *memory)
{
	if (memory)
		munmap(memory, map_bytes(map));
}
