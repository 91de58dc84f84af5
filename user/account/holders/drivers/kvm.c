// SPDX-License-Identifier: MIT
/* What the kernel keeps for a virtual machine. The guest's own memory is its process's. */
#include "account/holders/drivers/kvm.h"

#include <inttypes.h>

#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"

static int claim_machine(struct holder_context *ctx, const struct open_object *object)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses vcpus = { 0 };
	const uint64_t machine = read_field(reader, object->file, "file.private_data");
	const int err = collect_xarray(reader, field_address(reader, machine, "kvm:kvm.vcpu_array"),
				       &vcpus);
	const entry_id id = hold_open(ctx, LINE_KERNEL_DRIVERS);

	claim_allocation(ctx, id, machine);
	ARRAY_FOR_EACH(vcpu, &vcpus.list) {
		claim_allocation(ctx, id, *vcpu);
		claim_buffer(ctx, id, read_field(reader, *vcpu, "kvm:kvm_vcpu.run"));
		claim_x86_vcpu(ctx, id, *vcpu);
	}
	if (!holding_earns_name(ctx, id, object, "virtual machines"))
		return err;
	hold_as(ctx, id, KIND_KVM,
		vcpus.list.count == 1 ? "vCPU of a virtual machine" : "vCPUs of a virtual machine",
		"%" PRIu64 ":%" PRId32, read_field(reader, machine, "kvm:kvm.userspace_pid"),
		object->fd_base);
	holding_of(ctx, id)->module = "kvm";
	holding_of(ctx, id)->count = (int64_t)vcpus.list.count;
	return err;
}

int hold_kvm(struct holder_context *ctx)
{
	int err = 0;

	ARRAY_FOR_EACH(object, &ctx->open_objects)
		if (!err && open_object_is(object, "kvm-vm") && field_bytes(ctx->reader, "kvm:kvm"))
			err = claim_machine(ctx, object);
	return err;
}
