// SPDX-License-Identifier: MIT
/*
 * The static libraries of elfutils 0.192, as in Debian 13, call these but leave them out. Its
 * search_tree starts with the root of a tsearch() tree, and lies in zeroed memory.
 */
#include <search.h>
#include <stddef.h>

__attribute__((weak)) void eu_search_tree_init(void **root)
{
	*root = NULL;
}

__attribute__((weak)) void eu_search_tree_fini(void **root, void (*free_node)(void *node))
{
	tdestroy(*root, free_node);
}

__attribute__((weak)) void eu_tdestroy(void **root, void (*free_node)(void *node))
{
	tdestroy(*root, free_node);
	*root = NULL;
}

#define PASS_ON(function)                                                                          \
	__attribute__((weak)) void *eu_##function(const void *key, void **root,                    \
						  int (*compare)(const void *, const void *))      \
	{                                                                                          \
		return function(key, root, compare);                                               \
	}

PASS_ON(tsearch)
PASS_ON(tfind)
PASS_ON(tdelete)
