// SPDX-License-Identifier: MIT
/* System memory of GPU drivers, where the kernel counts it. The counts leave out VRAM and shmem. */
#include "account/holders/spare_count.h"

static void hold_gpu_count(struct hunt *hunt, const char *key, const char *name, int64_t bytes)
{
	entry_id id;

	if (bytes == UNKNOWN || bytes <= 0)
		return;
	id = ledger_open(hunt->ledger, LINE_KERNEL_DRIVERS);
	hold_as(hunt, id, "gpu", name, "%s", key);
	claim_spare_count(hunt, id, bytes);
}

int hold_gpu_pools(struct hunt *hunt)
{
	const struct counters *counters = &hunt->census->after;

	hold_gpu_count(hunt, "pool", "GPU pages kept for reuse", counters->gpu_reclaimable);
	hold_gpu_count(hunt, "active", "GPU buffers in system memory", counters->gpu_active);
	return 0;
}
