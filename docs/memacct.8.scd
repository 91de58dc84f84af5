memacct(8)

# NAME

memacct - account for every page of a running machine's memory

# SYNOPSIS

*memacct* [_COMMAND_] [_OPTION_...] [_ARGUMENT_...]

# DESCRIPTION

*memacct* reads the struct page of each physical page through BPF, and posts the
page to one line of a balance sheet with five totals: process, kernel, cache,
free and unaccounted. It names who holds the memory, including memory that no
process maps. It needs Linux 5.10 or later with BTF (6.1 to trace), and no
reboot, module or debug information. It also reads kernel crash dumps.

A census is taken up to three times if memory is plugged or unplugged during it,
or if huge pages are split and a check disagrees. It waits up to 1.3 seconds to
tell pinned pages from pages that are being freed. The report then gives the
reason and the time on a line that starts with *Census:*, and in JSON under
*census*, as *attempts*, *retaken_for*, *retaken_seconds* and *waited_seconds*.

Data goes to standard output and messages to standard error. In text, *?* is an
unknown number, *-* is no name or no limit, and *~* marks an estimate.

# COMMANDS

Every command takes *--debug*, *--help* and *--version*. Its other options
follow its description.

*report*
	Is memory short, and where is all of it? With *--duration*, who is
	allocating? The default command.

	Options: *--terse*, *--verbose*, *--pid*, *--comm*, *--user*, *--cgroup*,
	*--cmdline*, *--by*, *--sort*, *--top*, *--format*, *--table*, *--bytes*,
	*--output*, *--from*, *--source*, *--deep*, *--fail-on*, *--duration*,
	*--trace*, *--max-memory*,
	*--threads*. Formats: text, json, csv, prometheus, html.

*why* [_LINE_]
	What keeps memory alive, as a tree from cgroup to pages. _LINE_ is a line of
	the report, such as cache.shmem, or a total, such as kernel.

	Options: *--terse*, *--verbose*, *--pid*, *--comm*, *--user*, *--cgroup*,
	*--cmdline*, *--top*, *--format*, *--bytes*, *--output*, *--from*,
	*--source*, *--deep*, *--max-memory*,
	*--threads*. Formats: text, json.

*files*
	The files that fill the page cache.

	Options: *--terse*, *--verbose*, *--pid*, *--comm*, *--user*, *--cgroup*,
	*--sort*, *--top*, *--format*, *--bytes*, *--output*, *--from*, *--source*,
	*--max-memory*,
	*--threads*. Formats: text, json, csv.

*allocators*
	How full each zone, slab cache and pool of the kernel is.

	Options: *--terse*, *--verbose*, *--sort*, *--top*, *--format*, *--bytes*,
	*--output*, *--from*, *--source*, *--max-memory*,
	*--threads*. Formats: text, json, csv.

*doctor*
	What can and cannot be seen on this kernel, and how to change that.

	Options: *--format*, *--output*. Formats: text, json.

*watch*
	Each cgroup or process every second, with the peaks and OOM kills in between.

	Options: *--pid*, *--comm*, *--user*, *--cgroup*, *--cmdline*, *--by*,
	*--sort*, *--top*, *--format*, *--table*, *--bytes*, *--output*, *--source*,
	*--interval*, *--count*, *--duration*, *--trace*, *--max-memory*,
	*--threads*. Formats:
	text, json, csv.

*top*
	Cgroups, processes, holdings and slab on a live screen. ? lists the keys.

	Options: *--pid*, *--comm*, *--user*, *--cgroup*, *--cmdline*, *--sort*,
	*--bytes*, *--from*, *--source*, *--interval*, *--trace*, *--max-memory*,
	*--threads*.

*record*
	A report every minute, and on memory pressure or an OOM kill. It needs at
	least one place to write to.

	Options: *--verbose*, *--cmdline*, *--format*, *--source*, *--deep*, *--db*,
	*--dir*, *--textfile*, *--listen*, *--statsd*, *--keep*, *--max-size*,
	*--interval*, *--count*, *--duration*, *--trace*, *--max-memory*,
	*--threads*. Formats:
	text, json, csv, prometheus, html.

*history* _FILE_
	What grows across a recording, or across a folder of JSON reports.

	Options: *--terse*, *--verbose*, *--pid*, *--comm*, *--user*, *--cgroup*,
	*--cmdline*, *--top*, *--format*, *--table*, *--bytes*, *--output*, *--since*,
	*--until*. Formats: text, json, csv, html.

*diff* _A_ _B_
	What grew and shrank from _A_ to _B_, each given as for *--from*.

	Options: *--terse*, *--verbose*, *--pid*, *--comm*, *--user*, *--cgroup*,
	*--cmdline*, *--by*, *--sort*, *--top*, *--format*, *--table*, *--bytes*,
	*--output*. Formats: text, json, csv, html.

*wss*
	How much of their memory a process or a cgroup's processes touch.

	Options: *--terse*, *--verbose*, *--pid*, *--comm*, *--user*, *--cgroup*,
	*--cmdline*, *--sort*, *--top*, *--format*, *--bytes*, *--output*, *--source*,
	*--duration*, *--method*, *--max-memory*, *--threads*. Formats: text, json, csv.

*leaks* [-- _COMMAND_...]
	The kernel and user code that allocated what is still there; with a
	_COMMAND_, while that runs.

	Options: *--terse*, *--verbose*, *--pid*, *--cgroup*, *--sort*, *--top*,
	*--format*, *--bytes*, *--output*, *--source*, *--interval*, *--duration*,
	*--kind*, *--cache*, *--exact*, *--all-pages*, *--max-memory*. Formats:
	text, json, folded, pprof, svg.

# OPTIONS

A _TIME_ is a number with *ms*, *s* (the default), *m*, *h* or *d*. A _SIZE_ is
bytes, or a number with *K*, *M*, *G* or *T*, which are powers of 1024. Filters
narrow the rows, never the totals.

*-t*, *--terse*
	About one screen. The default.

*-v*, *--verbose*
	Every row, and every mapping. *record* then keeps them all.

*--pid* _N_,...
	Only these processes. It is an error if there is none. *leaks* takes one.

*--comm* _NAME_,...
	Only processes with one of these command names, which may be shell patterns.

*--user* _NAME_,...
	Only processes of these users, by name or id.

*--cgroup* _NAME_
	Only this cgroup and those below it. _NAME_ is a path that starts at
	/sys/fs/cgroup, or at the root of the memory controller, as in /system.slice.
	If there is no such path, it is a container's name or id, a pod as
	NAMESPACE/POD or by its name alone, or a systemd unit. If nothing has that
	name, *watch*, *top*, *leaks* and *wss* fail. The commands that show a
	snapshot say so and end with status 0, as the totals still hold.

*--cmdline*
	Read and show command lines, which can hold secrets. *record* keeps them.

*--by* _KEY_
	Sum the rows by *comm*, *exe*, *user*, *cgroup*, *unit*, *container*, *pod*
	or *tree*, which is a child of init with its descendants; or list each
	*process*. *watch* lists by process or cgroup, or only the cgroups of units,
	containers or pods.

*--sort* _COLUMN_
	Order the rows. Amounts descend, names ascend, and unknown comes last.

*--top* _N_
	List only the first _N_ rows.

*--format* _FORMAT_
	One of the command's formats. The default is text; for *record*, json.

*--table* _NAME_
	Which table CSV holds. For *report*: *totals*, *lines*, *groups*, *mappings*,
	*processes*, *holdings*, *cgroups*, *findings*, *checks*, *limits* or
	*events*; *diff* has no mappings, and none of the last four.
	For *watch*: cgroups, processes or events. For *history*: *snapshots*,
	*growth* or events.

*--bytes*
	Show sizes in text as exact bytes, as JSON and CSV always do.

*-o*, *--output* _FILE_
	Write to _FILE_. A failed run leaves it alone. A new file has mode 0600.

*--from* _FILE_[@_N_]
	Read a saved JSON report, or a snapshot of a recording, instead of this
	machine. _N_ counts from 1, or from the end if negative; the default is the
	last. In place of _N_, a time as for *--since* names the nearest snapshot, and
	*oom* the last OOM kill, whose story *report* then tells. _FILE_ may be a
	compressed report, or a folder of *record --dir*. A _FILE_ of *-* is standard
	input, except in *top*. _FILE_ may also be a kernel crash dump, in ELF or kdump
	form, of Linux 6.1 or later; that needs libkdumpfile.

*--source* _NAME_
	*bpf*, the default, counts every page. *proc* reads only /proc, /sys and
	cgroupfs, and needs no privilege: some lines are then estimates or unknown, and
	what is left over is a remainder. *auto* takes proc where bpf cannot run, and
	says so. *files*, *wss* and *leaks* need bpf.

*--deep*
	Search kernel memory for pointers to what nothing else names. This gives such
	memory its driver and device, and finds what is probably leaked. It is the one
	mode that looks inside kernel objects; it keeps and shows nothing of them.

*--since* _TIME_
	Begin the history at this time, which is in UTC unless it has a zone
	(2026-01-31 12:00, or 12:00), or this long ago (2h).

*--until* _TIME_
	End the history at such a time.

*--fail-on* _WHAT_
	End with status 4 if memory is at least *tight*, or *short*; if there is any
	*finding*; or with *finding=*_ID_,_ID_ if there is one of those. The report
	is still printed.

*--db* _FILE_
	Add each report to this recording, an SQLite file.

*--dir* _DIR_
	Write each report to a file in this folder.

*--textfile* _FILE.prom_
	Keep the latest metrics in this file, for node_exporter. Everyone can read it.

*--listen* [_ADDR_:]_PORT_
	Serve /metrics and /healthz, on loopback unless _ADDR_ is given.

*--statsd* _ADDR_:_PORT_
	Send the gauges there, with DogStatsD tags.

*--keep* _TIME_
	Remove older reports from the recording and the folder.

*--max-size* _SIZE_
	Remove the oldest reports when the recording or the folder is larger.

*--interval* _TIME_
	How often to look; 100ms at least. The default is 1s, and 60s for *record*.
	With it, *leaks* ranks the sites that keep growing.

*--count* _N_
	End after _N_ ticks or reports.

*--duration* _TIME_
	How long *report* and *leaks* trace, and *wss* waits; the last two take 10s
	by default. *watch* and *record* end after this long.

*--trace* _LIST_
	Any of *faults*, *mmap*, *pages* and *slab*, with commas between, or *none*.
	The default is all four.

*--kind* _LIST_
	Follow only some of *pages*, *slab*, *vmalloc*, *percpu*, *user* and *heap*. The
	last gives live malloc blocks by call stack. It slows the process, and runs
	only when asked for.

*--cache* _NAME_
	Follow only the objects of this slab cache.

*--exact*
	Follow every slab object and heap block, not a sample.

*--all-pages*
	Also list page cache and process pages by kernel stack.

*--method* _NAME_
	*idle* uses idle-page tracking. *referenced* clears accessed bits, which makes
	the pages look colder to reclaim. The default is the first that works.

*--max-memory* _SIZE_
	Limit memacct's own memory. To fit, it drops tracing and then detail, and
	says so.

*--threads* _N_
	Take the census on _N_ threads, at most 64. By default their number follows
	the memory in use, the NUMA nodes and the CPUs that memacct may use. Where
	memory is short there are fewer. The result does not depend on it.

*--debug*
	Show libbpf's and the verifier's messages.

*-h*, *--help*
	Show the command's options, columns and examples.

*-V*, *--version*
	Show the version.

# COLUMNS

These are the columns of processes. *memacct* _COMMAND_ *--help* lists those of
the other commands.

*pid*, *start_time*
	Together they name one process. The time is clock ticks after boot.

*comm*, *exe*, *uid*, *user*, *cgroup*
	Command name, path of the program, user, and path of the memory cgroup.

*virtual*
	Address space.

*unique*, *shared*
	Resident, and mapped once on the whole machine, or more than once.

*weighted*
	Each resident page divided among its mappings (PSS). This column adds up.

*swap*, *page_tables*
	What is swapped out, and the size of its page tables.

*held*
	Kept alive without being mapped, such as pipes and deleted files.

*faults*, *mmaps*, *mapped*
	With *--duration*: page faults, new mappings, and the change in address space.

*pages*, *slab*, *estimated*
	With *--duration*: bytes allocated and still live, and whether slab was
	scaled up from a sample.

*resident*
	All that it maps and is in RAM (RSS). It is known, and ranks the processes,
	even when memory is too short to work out *weighted*.

*anon*, *file*, *shmem*
	The parts of *resident*.

*huge*, *lazy_free*, *locked*
	Of *resident*: in huge pages, given back with MADV_FREE, and locked.

*threads*, *map_count*, *ppid*
	How many threads and mappings it has, and its parent.

*namespace*, *pod_name*, *container_name*
	The pod and the container that it is in.

*cmdline*
	Its arguments, with *--cmdline*.

# PRIVILEGES

Looking at the machine needs CAP_SYS_ADMIN in the initial user namespace, and a
kernel that is not locked down in confidentiality mode. Run it as root.
*history*, *diff*, *--from* and *--source proc* need no privilege.

Reports name processes, files, sockets and cgroups of every user. They hold no
kernel address and no page's contents.

# SIGNALS

SIGINT and SIGTERM end a trace early, and the result is still printed. They end
*watch* and *record* with status 0. SIGUSR1 makes *record* write a report now.

# EXIT STATUS

*0*
	Done, or the reader closed the pipe. A shortage of memory does not change it.

*1*
	Failed. That includes any other failure to write the output.

*2*
	Wrong usage.

*3*
	A capability or kernel feature is missing. *memacct doctor* says more.

*4*
	The condition of *--fail-on* holds.

# ENVIRONMENT

*NO_COLOR*
	If it is not empty, there is no colour. Neither is there if *TERM* is dumb, or
	the output is not a terminal.

*LC_ALL*, *LC_CTYPE*, *LANG*
	Outside a UTF-8 locale, text is ASCII.

*TMPDIR*
	Where a recording that was cut short, or a flattened dump, is copied in order
	to be read. The default is /var/tmp.

# FILES

_/sys/kernel/btf/vmlinux_
	The layout of the kernel's structures.

_memacct.service_
	Runs *record* in a sandbox. It is not enabled by installing.

_/var/lib/memacct/memacct.db_
	The recording of that unit.

There is no configuration file.

# EXAMPLES

Is memory short, and where is it?

	sudo memacct

What keeps shared memory alive?

	sudo memacct why cache.shmem

Which kernel code allocated in the last minute, and did not free?

	sudo memacct leaks --duration 1m

What grew overnight?

	sudo systemctl enable --now memacct++
sudo memacct history /var/lib/memacct/memacct.db

Read another machine's report here:

	ssh db1 sudo memacct --format json | memacct --from - --by comm

# SEE ALSO

*free*(1), *slabtop*(1), *proc*(5), *cgroups*(7)

The folder docs of the source, which the Debian package keeps in
/usr/share/doc/memacct, describes every line, column and JSON key.
