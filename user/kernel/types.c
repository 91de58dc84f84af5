// SPDX-License-Identifier: MIT
/* Field offsets and enum values from BTF. libbpf searches by name linearly, hence an index. */
#include "kernel/types.h"

#include <bpf/btf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/log.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define BUCKETS 8192
#define NESTING_MAX 16
#define FIELD_BYTES_MAX (1 << 22)

struct types {
	struct btf *btf;
	uint32_t first[BUCKETS]; /* type ids by the hash of their name, chained through `next` */
	uint32_t *next;
	struct module_btfs *modules;
};

static uint32_t bucket_of(const char *name, size_t length)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash = hash * 31 + (unsigned char)name[i];
	return hash % BUCKETS;
}

static void index_types(struct types *types)
{
	for (uint32_t id = btf__type_cnt(types->btf) - 1; id; id--) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);
		const char *name;
		uint32_t *first;

		if (!btf_is_any_enum(type) && !btf_is_func(type) &&
		    !(btf_is_composite(type) && type->name_off))
			continue;
		name = btf__name_by_offset(types->btf, type->name_off) ?: "";
		if (btf_is_func(type) && (name[0] != 'b' || strncmp(name, "bpf_", 4) != 0))
			continue;
		first = &types->first[bucket_of(name, strlen(name))];
		types->next[id] = *first;
		*first = id;
	}
}

/* sysfs hands out a page for each read(). From 6.16 the file can be mapped instead. */
static struct btf *parse_file(const char *path)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *raw = MAP_FAILED;
	struct stat status;
	struct btf *btf;

	if (fd >= 0 && !fstat(fd, &status) && status.st_size <= UINT32_MAX)
		raw = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (raw == MAP_FAILED)
		return btf__parse_raw(path);
	btf = btf__new(raw, status.st_size);
	munmap(raw, status.st_size);
	return btf;
}

int types_load_from(const char *path, struct types **out)
{
	AUTO(types_free) struct types *types = calloc(1, sizeof(*types));

	if (!types)
		return log_errno(-ENOMEM, "cannot load the kernel's types");
	types->btf = parse_file(path);
	if (!types->btf && errno != ENOMEM)
		return log_error(
			ERR_UNSUPPORTED,
			"no usable BTF in %s (%s); mount /sys and run a kernel built with CONFIG_DEBUG_INFO_BTF=y",
			path, strerror(errno));
	if (types->btf) {
		types->next = calloc(btf__type_cnt(types->btf), sizeof(*types->next));
		types->modules = module_btfs_new(path, types->btf);
	}
	if (!types->next || !types->modules)
		return log_errno(-ENOMEM, "cannot load the kernel's types");
	index_types(types);
	*out = MOVE(types);
	return 0;
}

int types_load_raw(const void *raw, size_t bytes, const struct module_btf_source *modules,
		   struct types **out)
{
	AUTO(types_free) struct types *types = calloc(1, sizeof(*types));

	if (!types)
		return -ENOMEM;
	types->btf = btf__new(raw, bytes);
	if (!types->btf)
		return errno == ENOMEM ? -ENOMEM : -EBADMSG;
	types->next = calloc(btf__type_cnt(types->btf), sizeof(*types->next));
	types->modules = module_btfs_from(modules, types->btf);
	if (!types->next || !types->modules)
		return -ENOMEM;
	index_types(types);
	*out = MOVE(types);
	return 0;
}

int types_load(struct types **out)
{
	return types_load_from(BTF_PATH, out);
}

void types_free(struct types **types)
{
	if (!*types)
		return;
	module_btfs_free(&(*types)->modules);
	btf__free((*types)->btf);
	free((*types)->next);
	memory_free(types);
}

const struct btf *types_btf(const struct types *types)
{
	return types->btf;
}

int64_t types_memory_bytes(const struct types *types)
{
	uint32_t raw_bytes = 0;

	btf__raw_data(types->btf, &raw_bytes);
	/* Two words a type: libbpf's offset and our link. */
	return (int64_t)(raw_bytes + sizeof(*types) +
			 2 * sizeof(uint32_t) * btf__type_cnt(types->btf)) +
	       module_btfs_memory_bytes(types->modules);
}

static bool is_named(const struct btf *btf, uint32_t name_offset, const char *name, size_t length)
{
	const char *actual = btf__name_by_offset(btf, name_offset);

	return actual && strncmp(actual, name, length) == 0 && !actual[length];
}

struct member {
	uint32_t type_id;
	uint32_t bit_offset;
	uint32_t bit_count;
};

/* Moves `at` to its member of that name, looking inside unnamed members as C does. */
static bool enter_member(const struct btf *btf, const char *name, size_t length, struct member *at,
			 int depth)
{
	int id = btf__resolve_type(btf, at->type_id);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	if (!type || !btf_is_composite(type) || depth > NESTING_MAX)
		return false;
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		struct member inner = {
			.type_id = member->type,
			.bit_offset = at->bit_offset + btf_member_bit_offset(type, i),
			.bit_count = btf_member_bitfield_size(type, i),
		};

		if (member->name_off ? is_named(btf, member->name_off, name, length) :
				       enter_member(btf, name, length, &inner, depth + 1)) {
			*at = inner;
			return true;
		}
	}
	return false;
}

static bool follow_members(const struct btf *btf, uint32_t id, const char *members,
			   struct kmem_field *out)
{
	struct member at = { .type_id = id };

	while (*members++) {
		size_t length = strcspn(members, ".");

		if (!enter_member(btf, members, length, &at, 0))
			return false;
		members += length;
	}
	/* Only damaged BTF has such a field. */
	if (at.bit_count > 64 || (uint64_t)btf__resolve_size(btf, at.type_id) > FIELD_BYTES_MAX)
		return false;
	*out = (struct kmem_field){
		.offset = at.bit_offset / 8,
		.bytes = at.bit_count ? (at.bit_offset % 8 + at.bit_count + 7) / 8 :
					(uint32_t)btf__resolve_size(btf, at.type_id),
		.bit_offset = at.bit_offset % 8,
		.bit_count = at.bit_count,
	};
	return true;
}

/* Whether the type `id` has what `rest`, the path after the type's name, asks for. */
typedef bool resolver(const struct btf *btf, uint32_t id, const char *rest, void *out);

/* Unrelated types can share a name: takes the first that resolves. */
static bool resolve_path(const struct types *types, const char *path, resolver *resolve, void *out)
{
	const char *colon = strchr(path, ':'), *name = colon ? colon + 1 : path;
	const size_t length = strcspn(name, ".");
	const struct btf *btf = types->btf;

	for (uint32_t id = types->first[bucket_of(name, length)]; id; id = types->next[id])
		if (is_named(btf, btf__type_by_id(btf, id)->name_off, name, length) &&
		    resolve(btf, id, name + length, out))
			return true;

	/* A module's own types are few, and are numbered on from the kernel's. */
	btf = colon ? module_btf(types->modules, path, colon - path) : NULL;
	for (uint32_t id = btf__type_cnt(types->btf); btf && id < btf__type_cnt(btf); id++)
		if (is_named(btf, btf__type_by_id(btf, id)->name_off, name, length) &&
		    resolve(btf, id, name + length, out))
			return true;
	return false;
}

static bool resolve_field(const struct btf *btf, uint32_t id, const char *rest, void *out)
{
	return btf_is_composite(btf__type_by_id(btf, id)) && follow_members(btf, id, rest, out);
}

bool types_field(const struct types *types, const char *path, struct kmem_field *out)
{
	return resolve_path(types, path, resolve_field, out);
}

static bool find_enumerator(const struct btf *btf, const struct btf_type *type, const char *name,
			    int64_t *out)
{
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		bool wide = btf_is_enum64(type);
		uint32_t name_offset =
			wide ? btf_enum64(type)[i].name_off : btf_enum(type)[i].name_off;

		if (is_named(btf, name_offset, name, strlen(name))) {
			*out = wide ? (int64_t)btf_enum64_value(&btf_enum64(type)[i]) :
				      btf_enum(type)[i].val;
			return true;
		}
	}
	return false;
}

static bool resolve_constant(const struct btf *btf, uint32_t id, const char *rest, void *out)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return *rest && btf_is_any_enum(type) && find_enumerator(btf, type, rest + 1, out);
}

bool types_constant(const struct types *types, const char *path, int64_t *out)
{
	return resolve_path(types, path, resolve_constant, out);
}

bool types_lack_bpf_loop(const struct types *types)
{
	int64_t helper;

	return !types_constant(types, "bpf_func_id.BPF_FUNC_loop", &helper);
}

int types_function(const struct types *types, const char *name)
{
	size_t length = strlen(name);

	for (uint32_t id = types->first[bucket_of(name, length)]; id; id = types->next[id]) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);

		if (btf_is_func(type) && is_named(types->btf, type->name_off, name, length))
			return (int)id;
	}
	return 0;
}

static bool is_integer_array(const struct btf *btf, uint32_t id, uint32_t bytes)
{
	const struct btf_type *array = btf__type_by_id(btf, id), *element;

	if (!array || !btf_is_array(array))
		return false;
	element = btf__type_by_id(btf, btf_array(array)->type);
	return element && btf_is_int(element) && btf__resolve_size(btf, id) >= bytes;
}

uint32_t types_plain_struct(const struct types *types, uint32_t bytes)
{
	for (uint32_t id = 1; id < btf__type_cnt(types->btf); id++) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);

		if (btf_is_struct(type) && btf_vlen(type) && type->size >= bytes &&
		    !btf_member_bit_offset(type, 0) &&
		    is_integer_array(types->btf, btf_members(type)->type, bytes))
			return id;
	}
	return 0;
}
