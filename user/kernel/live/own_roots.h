/* SPDX-License-Identifier: MIT */
/* The roots of a running kernel, which our own task leads to. */
#pragma once

#include "machine/machine.h"

struct kernel_roots own_roots(const struct kmem *kmem, const struct task *self);
