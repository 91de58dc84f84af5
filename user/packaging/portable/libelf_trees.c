// SPDX-License-Identifier: MIT
/*
 * The static libelf of elfutils 0.192, as in Debian 13, calls these two but leaves them out. Its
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
