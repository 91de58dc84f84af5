/* SPDX-License-Identifier: MIT */
/*
 * What the census needs of the kernel and BTF does not have: macros, and the meaning of tag bits.
 * Each group names the kernel's file, and the releases that it holds for. The bits of page-table
 * entries are in arch_*.h. Everything else is looked up by name, through struct kmem.
 */
#pragma once

/* include/linux/mm.h, vm_area_struct.vm_flags; 6.1 to 7.3. */
#define VM_READ 0x1
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_MAYSHARE 0x80
#define VM_GROWSDOWN 0x100
#define VM_PFNMAP 0x400
#define VM_IO 0x4000
#define VM_NORESERVE 0x200000
#define VM_MIXEDMAP 0x10000000

/* include/linux/vmalloc.h, vm_struct.flags; 6.1 to 7.3. It owns its pages, unlike vmap and ioremap.
 */
#define VM_ALLOC 0x2

/* include/linux/page-flags.h, the low bits of page.mapping; 6.1 to 7.3. */
#define PAGE_MAPPING_ANON 1ULL
#define PAGE_MAPPING_FLAGS 3ULL
#define PAGE_MAPPING_MOVABLE 2ULL /* gone in 6.18; marks zsmalloc, as balloon pages are typed */

/* include/linux/page-flags.h, page.page_type. */
#define PAGE_TYPE_BASE 0xf0000000U /* through 6.9 a type is a cleared bit under this prefix */
#define PAGE_TYPE_NARROW_BASE 0x80000000U /* 6.11 keeps one bit of prefix */
#define PAGE_TYPE_BYTE_SHIFT 24		  /* from 6.12 a type is the value of the top byte */
/* One above PAGE_MAPCOUNT_RESERVE: down to here the word is a mapcount that has underflowed. */
#define SMALLEST_MAPCOUNT (-127)

/* The same file: the cleared bits, where they are macros and not yet an enum, as in 6.1. */
#define PG_BUDDY 0x80
#define PG_OFFLINE 0x100
#define PG_TABLE 0x200
#define PG_GUARD 0x400
#define PG_HUGETLB 0x800 /* in the later stable releases of 6.6 */
/* Before 5.11 one more type stood between them. */
#define OLD_PG_KMEMCG 0x200
#define OLD_PG_TABLE 0x400
#define OLD_PG_GUARD 0x800

/* mm/slab.h, the bit fields `inuse`, `objects` and `frozen` in slab.counters; 5.10 to 7.3. */
#define SLAB_INUSE_MASK 0xffff
#define SLAB_OBJECTS_SHIFT 16
#define SLAB_OBJECTS_MASK 0x7fff
#define SLAB_FROZEN (1ULL << 31)

/* mm/slub.c, kmem_cache.oo: a slab's order above its number of objects; 6.1 to 7.3. */
#define OO_SHIFT 16

/* include/linux/memcontrol.h, the low bits of page.memcg_data; 6.1 to 7.3. */
#define MEMCG_DATA_FLAGS 7ULL
#define MEMCG_DATA_OBJECTS 1ULL /* _OBJCGS, later _OBJEXTS: a slab's vector of charges */
#define MEMCG_DATA_KMEM 2ULL

/*
 * include/linux/poison.h, page.pp_magic; 6.1 to 7.3. It is 0x40 over CONFIG_ILLEGAL_POINTER_VALUE.
 * The mask leaves out the bits that hold a DMA index in 6.12.122 and from 6.18.
 */
#define PP_SIGNATURE 0xdead000000000040ULL
#define PP_SIGNATURE_MASK 0xffffff800000007cULL

/* include/linux/cgroup-defs.h, cgroup_subsys_state.flags; 6.1 to 7.3. */
#define CSS_ONLINE (1U << 1)

/* include/linux/rbtree_augmented.h, the low bits of rb_node.__rb_parent_color; 6.1 to 7.3. */
#define RB_COLOUR_BITS 3ULL

/* include/linux/xarray.h, xa_is_internal() and xa_is_node(); 6.1 to 7.3. */
#define XA_INTERNAL_MASK 3
#define XA_INTERNAL 2
#define XA_SMALLEST_NODE 4096 /* internal entries below it are siblings and markers */

/* include/linux/maple_tree.h, the low bits of a pointer to a node; 6.1 to 7.3. */
#define MAPLE_NODE_MASK 0xffULL
#define MAPLE_NODE_TYPE_SHIFT 3
#define MAPLE_NODE_TYPE_MASK 0xf

/* include/linux/kdev_t.h, the kernel's own dev_t; 6.1 to 7.3. */
#define MINORBITS 20

/* include/uapi/linux/btrfs_tree.h, the inode that caches btrfs's metadata; 6.1 to 7.3. */
#define BTRFS_BTREE_INODE_OBJECTID 1

/* ipc/util.h, an index into ipc_namespace.ids; 6.1 to 7.3. */
#define IPC_SEM_IDS 0
#define IPC_MSG_IDS 1
#define IPC_SHM_IDS 2

/* include/linux/skbuff.h, sk_buff.fclone; 6.1 to 7.3. */
#define SKB_FCLONE_UNAVAILABLE 0
#define SKB_FCLONE_CLONE 2 /* the second half of a struct sk_buff_fclones */

/* include/net/scm.h, the most files in one SCM_RIGHTS message; 6.1 to 7.3. */
#define SCM_MAX_FD 253

/* include/linux/scatterlist.h, the low bits of scatterlist.page_link; 6.1 to 7.3. */
#define SG_CHAIN 1ULL
#define SG_PAGE_LINK_MASK 3ULL

/* kernel/trace/ring_buffer.c, the low bits of a link between buffer pages; 6.1 to 7.3. */
#define RB_FLAG_MASK 3ULL

/* io_uring/filetable.h, the low bits of a registered file's pointer: three in 6.1, later two. */
#define FFS_FLAGS 7ULL

/* io_uring/kbuf.c: in 6.1 so many groups of provided buffers are an array, and the rest an xarray.
 */
#define BGID_ARRAY 64

/* include/uapi/linux/bpf.h, bpf_map.map_flags; 6.1 to 7.3. */
#define MAP_FLAG_NO_PREALLOC 1

/* include/linux/sched.h, task_struct.exit_state; 6.1 to 7.3. */
#define EXIT_ZOMBIE 0x20
#define PF_KTHREAD 0x00200000

/* include/linux/signal_types.h, sigqueue.flags: it is part of a POSIX timer; 6.1 to 7.3. */
#define SIGQUEUE_PREALLOC 1

/* include/linux/gfp_types.h, in kmem_cache.allocflags: counted as SReclaimable; 6.1 to 7.3. */
#define GFP_RECLAIMABLE 0x10

/* include/linux/fsnotify_backend.h, fsnotify_mark_connector.flags; 6.1 to 7.3. */
#define FSNOTIFY_CONN_FLAG_HAS_IREF 0x02

/* include/linux/fs.h, super_block.s_flags; 6.1 to 7.3. */
#define SB_KERNMOUNT (1 << 22)

/* mm/shmem.c, shmem_sb_info.huge; 6.1 to 7.3. */
#define SHMEM_HUGE_ALWAYS 1
#define SHMEM_HUGE_WITHIN_SIZE 2
#define SHMEM_HUGE_ADVISE 3

/* include/linux/fs.h, CHRDEV_MAJOR_DYN_END: the lowest major that is given out at run time. */
#define CHRDEV_MAJOR_DYNAMIC 234

/* include/linux/miscdevice.h, /dev/net/tun; and if_tun.h, a ring's entry that is no sk_buff. */
#define TUN_DEVICE (10 << MINORBITS | 200)
#define TUN_XDP_FLAG 1ULL

/* OpenZFS, module/os/linux/zfs/abd_os.c: page.private of the ARC's pages; from 0.8. */
#define ABD_FILE_CACHE_PAGE 0x2f5abdf11ecac4eULL

/* include/uapi/linux/magic.h; from 6.19. Before, guest_memfd has anonymous inodes. */
#define GUEST_MEMFD_FS_MAGIC 0x474d454d

/* include/drm/drm_ioctl.h and drm_accel.h; 5.10 to 7.3. */
#define DRM_MAJOR 226
#define ACCEL_MAJOR 261

/* net/ipv4/inet_hashtables.c, with the default of CONFIG_INET_TABLE_PERTURB_ORDER; from 5.18. */
#define INET_TABLE_PERTURB_BYTES (sizeof(uint32_t) << 16)
