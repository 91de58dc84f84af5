/* SPDX-License-Identifier: MIT */
/* C++ and Rust names as they are written, without parameters or hashes. */
#pragma once

/* To be freed. NULL if the symbol is not mangled. */
char *demangled(const char *symbol);
