// SPDX-License-Identifier: MIT
/* Merges allocations into sites, and follows the sites from one collection to the next. */
#include "model/site.h"

#include "base/clock.h"
#include "base/hash.h"

#define SITE_COLUMN(member, type, ...) COLUMN(struct site, member, #member, type, __VA_ARGS__)

static const struct column site_columns[] = {
	SITE_COLUMN(kind, TEXT, "pages, slab, vmalloc, percpu, user or heap"),
	SITE_COLUMN(bytes, BYTES, "allocated in the window, and still live",
		    .traits = COLUMN_SAMPLED),
	SITE_COLUMN(count, TALLY, "allocations; for the kind user, pages",
		    .traits = COLUMN_SAMPLED),
	SITE_COLUMN(cache, TEXT, "the slab cache"),
	SITE_COLUMN(cgroup, TEXT, "the deepest cgroup that holds all owners"),
	SITE_COLUMN(age, REAL, "seconds since the oldest allocation"),
	SITE_COLUMN(estimated, FLAG, "scaled up from a sample, or not certain to be live"),
	SITE_COLUMN(growth, BYTES, "change since the first look, with --interval",
		    .traits = COLUMN_SAMPLED),
	SITE_COLUMN(rises, TALLY, "intervals in which it grew"),
	SITE_COLUMN(growing, FLAG, "grew overall, and in most intervals"),
	SITE_COLUMN(truncated, FLAG, "its stack is cut short"),
};

const struct row_type site_rows = {
	.name = "sites",
	ROW_LAYOUT(struct site, site_columns),
	.order = { "growing", "growth", "bytes" },
};

#define FRAME_COLUMN(member, type, ...)                                                            \
	COLUMN(struct site_frame, member, #member, type, __VA_ARGS__)

static const struct column frame_columns[] = {
	FRAME_COLUMN(name, TEXT, "the function, demangled"),
	FRAME_COLUMN(symbol, TEXT, "the same as it is in the file"),
	FRAME_COLUMN(object, TEXT, "the program or library"),
	FRAME_COLUMN(file, TEXT, "the source file"),
	FRAME_COLUMN(line, TALLY, "the line in it"),
	FRAME_COLUMN(inlined, FLAG, "it is part of the next frame"),
};

const struct row_type site_frame_rows = {
	.name = "frames",
	ROW_LAYOUT(struct site_frame, frame_columns),
};

/* Says where a site is in the list, or an owner in its site. */
struct site_key {
	UT_hash_handle hh;
	size_t position;
	char bytes[];
};

struct pooled_frame {
	UT_hash_handle hh;
	struct site_frame frame;
};

/* Strings and frames are pooled, so their pointers stand for them. The unused frames are no part of
 * it. */
struct identity {
	const char *kind;
	const char *cache;
	uintptr_t truncated;
	const struct site_frame *frames[SITE_MAX_FUNCTIONS];
};

struct owner_identity {
	const char *no_kind; /* NULL, which sets it apart from a site */
	size_t site;
	int64_t pid;
	const char *comm; /* only without a pid */
};

const char *site_kind_name(enum site_kind kind)
{
	static const char *const names[SITE_KINDS] = { "pages",	 "slab", "vmalloc",
						       "percpu", "user", "heap" };

	return names[kind];
}

static const struct site_key *find_key(const struct site_list *list, const void *key, size_t bytes)
{
	struct site_key *found;

	HASH_FIND(hh, list->index, key, bytes, found);
	return found;
}

static int add_key(struct site_list *list, const void *key, size_t bytes, size_t position)
{
	struct site_key *added = malloc(sizeof(*added) + bytes);

	if (!added)
		return -ENOMEM;
	added->position = position;
	memcpy(added->bytes, key, bytes);
	HASH_ADD_KEYPTR(hh, list->index, added->bytes, bytes, added);
	if (HASH_ADDED(added))
		return 0;
	free(added);
	return -ENOMEM;
}

static size_t identity_bytes(size_t depth)
{
	return offsetof(struct identity, frames) + depth * sizeof(const struct site_frame *);
}

/* Without memory it exhausts the pool of names. */
static const struct site_frame *pool_frame(struct site_list *list, const struct site_frame *raw)
{
	static const struct site_frame unknown = { .name = "?", .symbol = "?" };
	const struct site_frame frame = {
		.name = names_add(&list->names, raw->name ?: "?"),
		.symbol = names_add(&list->names, raw->symbol ?: "?"),
		.object = names_add(&list->names, raw->object),
		.file = names_add(&list->names, raw->file),
		.line = raw->file && raw->line > 0 ? raw->line : UNKNOWN,
		.inlined = raw->inlined,
	};
	const size_t key_bytes = offsetof(struct site_frame, inlined) + sizeof(frame.inlined);
	struct pooled_frame *pooled;

	HASH_FIND(hh, list->frames, &frame, key_bytes, pooled);
	if (pooled)
		return &pooled->frame;
	pooled = malloc(sizeof(*pooled));
	if (pooled) {
		pooled->frame = frame;
		HASH_ADD(hh, list->frames, frame, key_bytes, pooled);
		if (HASH_ADDED(pooled))
			return &pooled->frame;
	}
	free(pooled);
	list->names.exhausted = true;
	return &unknown;
}

/* Returns the depth. */
static size_t identify(struct site_list *list, const struct allocation *allocation,
		       struct identity *out)
{
	const size_t given = allocation->functions ? allocation->function_count : allocation->depth;
	const size_t depth =
		MIN(given, allocation->functions ? SITE_MAX_FUNCTIONS : SITE_MAX_FRAMES);

	out->kind = site_kind_name(allocation->kind);
	out->cache = names_add(&list->names, allocation->cache);
	out->truncated = allocation->truncated || depth < given;
	for (size_t i = 0; i < depth; i++)
		out->frames[i] = pool_frame(
			list, allocation->functions ?
				      &allocation->functions[i] :
				      &(struct site_frame){ .name = allocation->frames[i],
							    .symbol = allocation->frames[i] });
	return depth;
}

static struct site *find_or_add_site(struct site_list *list, const struct allocation *allocation)
{
	struct identity identity;
	const size_t depth = identify(list, allocation, &identity);
	const struct site_key *key = find_key(list, &identity, identity_bytes(depth));
	struct site *site;

	if (key)
		return &list->sites.items[key->position];
	site = ARRAY_PUSH(&list->sites);
	if (!site)
		return NULL;
	*site = (struct site){
		.kind = identity.kind,
		.cache = identity.cache,
		.truncated = identity.truncated,
		.age = NAN,
		.growth = UNKNOWN,
		.rises = UNKNOWN,
	};
	for (size_t i = 0; i < depth; i++) {
		const struct site_frame **frame = ARRAY_PUSH(&site->frames);

		if (!frame)
			return NULL;
		*frame = identity.frames[i];
	}
	return add_key(list, &identity, identity_bytes(depth), list->sites.count - 1) ? NULL : site;
}

static int credit_owner(struct site_list *list, struct site *site,
			const struct allocation *allocation)
{
	const char *comm = names_add(&list->names, allocation->comm);
	const struct owner_identity identity = {
		.site = site - list->sites.items,
		.pid = allocation->pid,
		.comm = allocation->pid ? NULL : comm,
	};
	const struct site_key *key = find_key(list, &identity, sizeof(identity));
	struct site_owner *owner =
		key ? &site->owners.items[key->position] : ARRAY_PUSH(&site->owners);

	if (!owner)
		return -ENOMEM;
	owner->pid = allocation->pid;
	owner->comm = owner->comm ? owner->comm : comm;
	owner->bytes += allocation->bytes;
	return key ? 0 : add_key(list, &identity, sizeof(identity), site->owners.count - 1);
}

static bool ends_component(char character)
{
	return !character || character == '/';
}

static const char *common_cgroup(struct names *names, const char *a, const char *b)
{
	int shared = 0;

	if (!a || !b || a == b)
		return a ? a : b;
	for (int i = 0;; i++) {
		if (ends_component(a[i]) && ends_component(b[i]))
			shared = i;
		if (!a[i] || a[i] != b[i])
			return shared ? names_format(names, "%.*s", shared, a) :
					names_add(names, "/");
	}
}

int site_list_add(struct site_list *list, const struct allocation *allocation)
{
	struct site *site;

	if (allocation->bytes <= 0)
		return 0;
	site = find_or_add_site(list, allocation);
	if (!site || credit_owner(list, site, allocation))
		return -ENOMEM;
	site->bytes += allocation->bytes;
	site->count = value_add(site->count, allocation->count);
	site->estimated |= allocation->estimated;
	site->cgroup = common_cgroup(&list->names, site->cgroup,
				     names_add(&list->names, allocation->cgroup));
	if (allocation->age_ns != UNKNOWN)
		site->age = fmax(site->age, (double)allocation->age_ns / NS_PER_S);
	return list->names.exhausted ? -ENOMEM : 0;
}

int site_list_add_blind_spot(struct site_list *list, const char *format, ...)
{
	const char *sentence, **slot;
	va_list args;

	va_start(args, format);
	sentence = names_vformat(&list->names, format, args);
	va_end(args);

	for (size_t i = 0; i < list->blind_spots.count; i++)
		if (list->blind_spots.items[i] == sentence)
			return 0;
	slot = list->names.exhausted ? NULL : ARRAY_PUSH(&list->blind_spots);
	if (slot)
		*slot = sentence;
	return slot ? 0 : -ENOMEM;
}

static int compare_owners(const void *a, const void *b)
{
	const struct site_owner *first = a, *second = b;

	return first->bytes != second->bytes ? COMPARE(second->bytes, first->bytes) :
					       COMPARE(first->pid, second->pid);
}

void site_list_finish(struct site_list *list)
{
	ARRAY_FOR_EACH(site, &list->sites)
		ARRAY_SORT(&site->owners, compare_owners);
}

int site_list_follow(struct site_list *list, const struct site_list *before)
{
	list->intervals = before->intervals + 1;
	ARRAY_FOR_EACH(site, &list->sites) {
		site->growth = site->bytes;
		site->rises = 1;
	}
	ARRAY_FOR_EACH(old, &before->sites) {
		struct identity identity = {
			old->kind, names_add(&list->names, old->cache), old->truncated, { NULL }
		};
		const struct site_key *key;
		struct site *site;

		for (size_t i = 0; i < old->frames.count; i++)
			identity.frames[i] = pool_frame(list, old->frames.items[i]);
		key = find_key(list, &identity, identity_bytes(old->frames.count));
		if (!key)
			continue;
		site = &list->sites.items[key->position];
		site->growth = site->bytes - old->bytes + (before->intervals ? old->growth : 0);
		site->rises = (site->bytes > old->bytes) + (before->intervals ? old->rises : 0);
	}
	ARRAY_FOR_EACH(site, &list->sites)
		site->growing = site->growth > 0 && 2 * site->rises > list->intervals;
	return list->names.exhausted ? -ENOMEM : 0;
}

struct site_total site_list_total(const struct site_list *list, enum site_kind kind)
{
	struct site_total total = { .bytes = list->kinds & 1U << kind ? 0 : UNKNOWN };

	ARRAY_FOR_EACH(site, &list->sites) {
		if (site->kind != site_kind_name(kind))
			continue;
		total.bytes = value_add(total.bytes, site->bytes);
		total.estimated |= site->estimated;
	}
	return total;
}

void site_list_free(struct site_list *list)
{
	ARRAY_FOR_EACH(site, &list->sites) {
		ARRAY_FREE(&site->owners);
		ARRAY_FREE(&site->frames);
	}
	ARRAY_FREE(&list->sites);
	ARRAY_FREE(&list->blind_spots);
	HASH_FREE_ALL(list->index);
	HASH_FREE_ALL(list->frames);
	names_free(&list->names);
	*list = (struct site_list){ 0 };
}
