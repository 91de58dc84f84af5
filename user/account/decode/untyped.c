// SPDX-License-Identifier: MIT
/* Tries each word at the start of an object. */
#include "account/decode/untyped.h"

#define SEARCHED_BYTES 256

typedef uint64_t (*word_test)(struct reader *reader, uint64_t address, uint64_t word);

static uint64_t search(struct reader *reader, uint64_t object, word_test test)
{
	const uint64_t failures = reader->failures;
	uint64_t found = 0;

	for (uint64_t at = object; object && !found && at < object + SEARCHED_BYTES;
	     at += sizeof(at))
		found = test(reader, at, read_word(reader, at));
	reader->failures = failures;
	return found;
}

static uint64_t as_xarray(struct reader *reader, uint64_t address, uint64_t word)
{
	const uint64_t xarray = field_container(reader, address, "xarray.xa_head");

	return (word & XA_INTERNAL_MASK) == XA_INTERNAL &&
			       read_field(reader, word - XA_INTERNAL, "xa_node.array") == xarray ?
		       xarray :
		       0;
}

uint64_t untyped_find_xarray(struct reader *reader, uint64_t object)
{
	return search(reader, object, as_xarray);
}

static uint64_t as_file(struct reader *reader, uint64_t address, uint64_t word)
{
	const uint64_t inode = read_field(reader, word, "file.f_inode");
	const uint64_t dentry = read_field(reader, word, "file.f_path.dentry");

	(void)address;
	return inode && read_field(reader, dentry, "dentry.d_inode") == inode ? word : 0;
}

uint64_t untyped_find_file(struct reader *reader, uint64_t object)
{
	return search(reader, object, as_file);
}
