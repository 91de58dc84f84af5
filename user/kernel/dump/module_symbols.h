/* SPDX-License-Identifier: MIT */
/* The symbols that a loaded module keeps for kallsyms. */
#pragma once

#include "account/decode/modules.h"

/* As the kernel's %ps: "function [module]". */
bool module_symbol_name(struct reader *reader, const struct module_range *range, uint64_t address,
			char *name, size_t name_bytes);

/* 0 if it has none. */
uint64_t module_symbol_address(struct reader *reader, uint64_t module, const char *name);
