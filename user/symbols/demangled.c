// SPDX-License-Identifier: MIT
/* Apart from the rest, as libiberty's headers define macros that memacct has too. */
#include "symbols/demangled.h"

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

char *demangled(const char *symbol)
{
	return cplus_demangle(symbol, DMGL_AUTO);
}
