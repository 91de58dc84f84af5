/* SPDX-License-Identifier: MIT */
/* The parts of struct source_type that the two sources of a running machine share. */
#pragma once

#include "collect/source.h"

int running_list_cgroups(struct source *source, const struct traced_cgroups *traced,
			 struct snapshot *snapshot);
int running_list_allocators(struct source *source, struct snapshot *snapshot);
int running_describe_host(struct source *source, struct snapshot *snapshot);
int running_list_recent_kills(struct source *source, struct snapshot *snapshot);
