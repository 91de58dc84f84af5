// SPDX-License-Identifier: MIT
/* What KVM allocates for each vCPU on x86-64, with AMD's or Intel's part. */
#include "account/holders/drivers/kvm.h"

#define CACHED_PAGES_MAX 512

static void claim_field(struct holder_context *ctx, entry_id id, uint64_t object, const char *path)
{
	claim_buffer(ctx, id, read_field(ctx->reader, object, path));
}

/* They count as page tables only once they are used. */
static void claim_spare_tables(struct holder_context *ctx, entry_id id, uint64_t cache)
{
	const uint64_t pages = read_field(ctx->reader, cache, "kvm:kvm_mmu_memory_cache.objects");
	const uint64_t count = read_field(ctx->reader, cache, "kvm:kvm_mmu_memory_cache.nobjs");

	for (uint64_t i = 0; i < MIN(count, CACHED_PAGES_MAX); i++)
		claim_buffer(ctx, id, read_slot(ctx->reader, pages, i));
}

/* Both vendors' code may be built in, but only one has made the cache of vCPUs. */
static bool is_a(struct holder_context *ctx, uint64_t vcpu, const char *type)
{
	const struct entry *cache;
	uint64_t pfn;

	if (!has_field(ctx->reader, type) || !reader_pfn(ctx->reader, vcpu, &pfn))
		return false;
	cache = ledger_entry(ctx->ledger, ledger_entry_of(ctx->ledger, pfn));
	return cache->pool == POOL_SLAB &&
	       read_field(ctx->reader, cache->key, "kmem_cache.object_size") ==
		       field_bytes(ctx->reader, type);
}

void claim_x86_vcpu(struct holder_context *ctx, entry_id id, uint64_t vcpu)
{
	struct reader *reader = ctx->reader;

	if (!has_field(reader, "kvm:kvm_vcpu.arch.pio_data"))
		return;
	claim_field(ctx, id, vcpu, "kvm:kvm_vcpu.arch.pio_data");
	claim_field(ctx, id, read_field(reader, vcpu, "kvm:kvm_vcpu.arch.apic"),
		    "kvm:kvm_lapic.regs");
	claim_spare_tables(ctx, id,
			   field_address(reader, vcpu, "kvm:kvm_vcpu.arch.mmu_shadow_page_cache"));
	claim_allocation(ctx, id, read_field(reader, vcpu, "kvm:kvm_vcpu.arch.guest_fpu.fpstate"));
	claim_allocation(ctx, id, read_field(reader, vcpu, "kvm:kvm_vcpu.arch.emulate_ctxt"));
	claim_allocation(ctx, id, read_field(reader, vcpu, "kvm:kvm_vcpu.arch.mce_banks"));
	if (is_a(ctx, vcpu, "kvm_amd:vcpu_svm")) {
		claim_field(ctx, id, vcpu, "kvm_amd:vcpu_svm.vmcb01.ptr");
		claim_field(ctx, id, vcpu, "kvm_amd:vcpu_svm.msrpm");
	} else if (is_a(ctx, vcpu, "kvm_intel:vcpu_vmx")) {
		claim_field(ctx, id, vcpu, "kvm_intel:vcpu_vmx.vmcs01.vmcs");
		claim_field(ctx, id, vcpu, "kvm_intel:vcpu_vmx.vmcs01.msr_bitmap");
		claim_page(ctx, id, read_field(reader, vcpu, "kvm_intel:vcpu_vmx.pml_pg"));
	}
}
