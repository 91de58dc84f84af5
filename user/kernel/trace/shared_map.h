/* SPDX-License-Identifier: MIT */
/* A BPF array in our own address space. */
#pragma once

struct bpf_map;

/* For reading and writing. Returns NULL and sets errno if it fails. */
void *shared_map_open(const struct bpf_map *map);

/* `memory` may be NULL. */
void shared_map_close(const struct bpf_map *map, void *memory);
