/* SPDX-License-Identifier: MIT */
/* The names of kernel addresses, and the addresses of variables. */
#pragma once

#include "account/holders/holder.h"

#define SYMBOL_BYTES 128

/* As "function [module]". NULL if it has no name. */
const char *symbol_at(struct holder_context *ctx, uint64_t address);

/* What such a name has in brackets, or NULL. `symbol` may be NULL. */
const char *module_of_symbol(struct names *names, const char *symbol);

/* 0 if this kernel lacks it, or does not tell where it is. */
uint64_t variable_address(struct holder_context *ctx, const char *name);
/* Its first 8 or 4 bytes, or 0. */
uint64_t variable_word(struct holder_context *ctx, const char *name);
uint32_t variable_int(struct holder_context *ctx, const char *name);
