// SPDX-License-Identifier: MIT
/* Asks the root's struct page where it names an owner, and otherwise the address space. */
#include "account/decode/root_table.h"

#include <string.h>

#include "machine/arch.h"

static uint64_t owner_of(struct reader *reader, const uint8_t *struct_page)
{
	uint64_t offset = field_offset(reader, ROOT_TABLE_OWNER), owner = 0;

	if (offset + sizeof(owner) <= reader->geometry->struct_page_bytes)
		memcpy(&owner, struct_page + offset, sizeof(owner));
	return owner;
}

/* A root is freed only after its last user has gone. These reads pass the reader's cache by. */
static bool is_in_use_by(struct reader *reader, uint64_t pfn, uint64_t mm)
{
	uint64_t root = 0;
	int32_t users = 0;
	struct kmem_read reads[] = {
		{ field_address(reader, mm, "mm_struct.pgd"), &root, sizeof(root), false },
		{ field_address(reader, mm, "mm_struct.mm_users"), &users, sizeof(users), false },
	};

	reader->kmem->read(reader->kmem->context, reads, ARRAY_SIZE(reads));
	return users > 0 && root == geometry_direct(reader->geometry, pfn);
}

bool root_table_belongs(struct reader *reader, uint64_t pfn, const uint8_t *struct_page,
			uint64_t mm)
{
	return ROOT_HAS_OWNER ? owner_of(reader, struct_page) == mm : is_in_use_by(reader, pfn, mm);
}
