// SPDX-License-Identifier: MIT
/* System memory of GPU drivers, where the kernel counts it. The counts leave out VRAM and shmem. */
#include "account/holders/spare_count.h"

static void hold_gpu_count(struct holder_context *ctx, const char *key, const char *name,
			   int64_t bytes)
{
	entry_id id;

	if (bytes == UNKNOWN || bytes <= 0)
		return;
	id = ledger_open(ctx->ledger, LINE_KERNEL_DRIVERS);
	hold_as(ctx, id, KIND_GPU, name, "%s", key);
	claim_spare_count(ctx, id, bytes);
}

int hold_gpu_pools(struct holder_context *ctx)
{
	const struct counters *counters = &ctx->census->after;

	hold_gpu_count(ctx, "pool", "GPU pages kept for reuse", counters->gpu_reclaimable);
	hold_gpu_count(ctx, "active", "GPU buffers in system memory",
		       value_subtract(counters->gpu_active, ctx->ttm_bytes));
	return 0;
}
