// SPDX-License-Identifier: MIT
/* Asks the source for symbols. */
#include "account/holders/symbols.h"

#include <string.h>

const char *symbol_at(struct holder_context *ctx, uint64_t address)
{
	const struct kmem *kmem = ctx->reader->kmem;
	char name[SYMBOL_BYTES];

	return kmem->symbol(kmem->context, address, name, sizeof(name)) ?
		       names_add(ctx->names, name) :
		       NULL;
}

const char *module_of_symbol(struct names *names, const char *symbol)
{
	const char *bracket = symbol ? strchr(symbol, '[') : NULL;

	return bracket ? names_format(names, "%.*s", (int)strcspn(bracket + 1, " ]"), bracket + 1) :
			 NULL;
}

uint64_t variable_address(struct holder_context *ctx, const char *name)
{
	return kmem_address(ctx->reader->kmem, name);
}

uint64_t variable_word(struct holder_context *ctx, const char *name)
{
	return read_slot(ctx->reader, variable_address(ctx, name), 0);
}

uint32_t variable_int(struct holder_context *ctx, const char *name)
{
	uint32_t value = 0;

	read_bytes(ctx->reader, variable_address(ctx, name), &value, sizeof(value));
	return value;
}
