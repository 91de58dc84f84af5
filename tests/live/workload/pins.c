// SPDX-License-Identifier: MIT
/* Memory that io_uring, perf, dma-buf and swap keep. */
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <linux/io_uring.h>
#include <linux/perf_event.h>
#include <linux/udmabuf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define RING_ENTRIES_MAX 32768

static int open_ring(unsigned int entries)
{
	struct io_uring_params parameters = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, entries, &parameters);

	if (ring < 0 && (errno == ENOSYS || errno == EPERM))
		workload_unsupported("io_uring");
	workload_check(ring >= 0, "io_uring_setup");
	return ring;
}

static void register_one(int ring, unsigned int what, void *argument)
{
	const long result = syscall(SYS_io_uring_register, ring, what, argument, 1);

	if (result < 0 && errno == EINVAL && what >= IORING_REGISTER_RING_FDS)
		workload_unsupported("this way to register with an io_uring");
	workload_check(result >= 0, "io_uring_register");
}

/* BYTES HOW. HOW is "plain", "huge", or what keeps the ring once closed: "mapping", "registered".
 */
WORKLOAD(uring)
{
	size_t bytes = workload_number(argv[0]);
	struct iovec buffer = { workload_map(bytes, MAP_PRIVATE, -1), bytes };
	int ring = open_ring(1);
	struct io_uring_rsrc_update slot = { .offset = -1U, .data = ring };

	if (strcmp(argv[1], "huge") == 0 && madvise(buffer.iov_base, bytes, MADV_HUGEPAGE))
		workload_unsupported("transparent huge pages");
	workload_touch(buffer.iov_base, bytes);
	register_one(ring, IORING_REGISTER_BUFFERS, &buffer);
	workload_check(munmap(buffer.iov_base, bytes) == 0, "munmap");
	if (strcmp(argv[1], "mapping") == 0)
		workload_check(mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, ring,
				    IORING_OFF_SQES) != MAP_FAILED,
			       "mmap");
	else if (strcmp(argv[1], "registered") == 0)
		register_one(ring, IORING_REGISTER_RING_FDS, &slot);
	else
		return;
	close(ring);
}

/* COUNT rings of the largest size, never mapped. */
WORKLOAD(uring_queues)
{
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		open_ring(RING_ENTRIES_MAX);
}

/* Rings of provided buffers, unmapped after they were registered. */
WORKLOAD(uring_provided)
{
	size_t each = RING_ENTRIES_MAX * sizeof(struct io_uring_buf),
	       bytes = workload_number(argv[0]);
	char *region = workload_map_touched(bytes);
	int ring = open_ring(1);

	for (size_t i = 0; i < bytes / each; i++) {
		struct io_uring_buf_reg group = {
			.ring_addr = (uintptr_t)(region + i * each),
			.ring_entries = RING_ENTRIES_MAX,
			.bgid = i,
		};

		register_one(ring, IORING_REGISTER_PBUF_RING, &group);
	}
	workload_check(munmap(region, bytes) == 0, "munmap");
}

static int filled_memfd(const char *name, size_t bytes)
{
	int file = memfd_create(name, MFD_ALLOW_SEALING);

	workload_check(file >= 0 && fallocate(file, 0, 0, (off_t)bytes) == 0, "memfd");
	return file;
}

WORKLOAD(uring_file)
{
	int file = filled_memfd("registered", workload_number(argv[0]));

	register_one(open_ring(1), IORING_REGISTER_FILES, &file);
	close(file);
}

/* The buffer of a disabled event on this process. BYTES is a power of two. */
WORKLOAD(perf_buffer)
{
	size_t bytes = workload_number(argv[0]) + PAGE_BYTES;
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
	};
	int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);

	if (event < 0)
		workload_unsupported("perf events");
	workload_check(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0) !=
			       MAP_FAILED,
		       "mmap");
	close(event);
}

static int open_device(const char *path)
{
	int device = open(path, O_RDWR);

	if (device < 0)
		workload_unsupported(path);
	return device;
}

WORKLOAD(dma_heap)
{
	struct dma_heap_allocation_data request = { .len = workload_number(argv[0]),
						    .fd_flags = O_RDWR };

	workload_check(ioctl(open_device("/dev/dma_heap/system"), DMA_HEAP_IOCTL_ALLOC, &request) ==
			       0,
		       "DMA_HEAP_IOCTL_ALLOC");
}

/* BYTES HOW. With "closed" the memfd goes, and only the dma-buf keeps its pages. */
WORKLOAD(udmabuf)
{
	int device = open_device("/dev/udmabuf");
	size_t bytes = workload_number(argv[0]);
	int file = filled_memfd("frames", bytes);
	struct udmabuf_create request = { .memfd = file, .size = bytes };

	workload_check(fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0, "F_ADD_SEALS");
	workload_check(ioctl(device, UDMABUF_CREATE, &request) >= 0, "UDMABUF_CREATE");
	if (strcmp(argv[1], "closed") == 0)
		close(file);
}

/* Pages of which a third is random, so that they compress to about that. */
WORKLOAD(compressible)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_PRIVATE, -1), noise[PAGE_BYTES / 3];

	workload_check(getrandom(noise, sizeof(noise), 0) == sizeof(noise), "getrandom");
	for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES)
		memcpy(region + offset, noise, sizeof(noise));
}
