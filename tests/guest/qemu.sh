# Describes the machine to QEMU, runs it, and relays the command's output. Part of ./boot.
# shellcheck shell=bash disable=SC2054,SC2154

# Each adds its board and what its kernel must be told.
qemu_add_x86_64() {
	cmdline+=' console=ttyS0 reboot=t no_timer_check tsc=reliable'
	# The guest reads the host's TSC. On a busy host it measures the rate wrongly, and its clock
	# then runs several times too fast. BogoMIPS are twice that rate in MHz.
	cmdline+=$(awk '$1 == "bogomips" { printf " tsc_early_khz=%d", $3 * 500; exit }' /proc/cpuinfo)
	# Without ERMS the kernel copies by words: QEMU emulates `rep movsb` bytewise.
	qemu+=(-machine pc,smm=off -cpu max,-erms,-fsrm)
}

qemu_add_arm64() {
	cmdline+=' console=ttyAMA0'
	qemu+=(-machine virt -cpu "$processor")
}

qemu_add_machine() {
	local cmdline='loglevel=5 panic=-1 mitigations=off cryptomgr.notests'
	((cgroup == 1)) || cmdline+=' cgroup_no_v1=all'
	"qemu_add_$arch"

	# One socket per processor, or the scheduler warns of a cache spanning nodes.
	# One thread, since with several a guest was seen to crash while it patched in a tracepoint.
	qemu+=(-accel tcg,thread=single -smp "$cpus,sockets=$cpus"
		-nodefaults -no-user-config -nic none -display none -no-reboot
		-kernel "$image" -initrd "$tmp/initrd" -append "$cmdline$append"
		-chardev "file,id=console,path=${log//,/,,}" -serial chardev:console
		-device virtio-serial-pci,max_ports=5)
}

qemu_add_memory() {
	local index cpu node
	qemu+=(-m "$mem")
	for ((index = 0; index < nodes; index++)); do
		qemu+=(-object "memory-backend-ram,id=ram$index,size=$((mem / nodes))M,reserve=off")
		node=node,memdev=ram$index
		for ((cpu = index; cpu < cpus; cpu += nodes)); do node+=,cpus=$cpu; done
		if ((nodes > 1)); then qemu+=(-numa "$node"); else qemu+=(-machine memory-backend=ram0); fi
	done
}

qemu_add_directory() { # tag directory [options]
	qemu+=(-fsdev "local,id=$1,path=${2//,/,,},security_model=none,multidevs=remap${3-}"
		-device "virtio-9p-pci,fsdev=$1,mount_tag=$1")
}

qemu_add_storage() {
	local index
	qemu_add_directory root / ,readonly=on
	for index in "${!shares[@]}"; do qemu_add_directory "share$index" "${shares[index]}"; done
	if ((disk)); then
		mke2fs -qF -t ext4 -b 4096 "$tmp/disk" "${disk}M" >/dev/null
		qemu+=(-drive "file=${tmp//,/,,}/disk,format=raw,if=virtio,cache=unsafe")
	fi
}

# What the guest writes to port $1 arrives in $tmp/$1.
qemu_add_port() {
	qemu+=(-chardev "file,id=port$1,path=${tmp//,/,,}/$1"
		-device "virtserialport,chardev=port$1,nr=$1")
}

# The guest does not get QEMU's monitor: only a balloon's target and the name of a dump pass.
qemu_add_requests() {
	local script=()
	mkfifo "$tmp"/{4,monitor.in}
	: >"$tmp/monitor.out"
	qemu_add_port 4
	qemu+=(-chardev "pipe,id=monitor,path=${tmp//,/,,}/monitor" -mon monitor)
	if ((balloon)); then
		qemu+=(-device virtio-balloon-pci)
		script+=(-e 's/^[0-9]\+$/balloon &/p')
	fi
	if [[ $dumps ]]; then
		qemu+=(-device vmcoreinfo)
		ln -s "$dumps" "$tmp/dumps"
		script+=(-e "s|^[a-z0-9-]\+[.]elf$|dump-guest-memory \"$tmp/dumps/&\"|p"
			-e "s|^[a-z0-9-]\+[.]kdump$|dump-guest-memory -z \"$tmp/dumps/&\"|p")
	fi
	sed -un "${script[@]}" "$tmp/4" 1<>"$tmp/monitor.in" &
	exec 5>"$tmp/4"
}

# Exits with the status of the guest's command.
qemu_run() {
	local qemu=() port status=0

	qemu_add_machine
	qemu_add_memory
	qemu_add_storage
	for port in 1 2 3; do qemu_add_port $port; done # output, errors, exit status
	[[ $balloon == 0 && -z $dumps ]] || qemu_add_requests
	qemu+=("${extra[@]}")

	# The shell holds the pipes open, so that the readers end even if QEMU never starts.
	mkfifo "$tmp"/{1,2}
	cat "$tmp/1" &
	cat "$tmp/2" >&2 &
	exec 3>"$tmp/1" 4>"$tmp/2"
	timeout --foreground -k 5 "$limit" "qemu-system-${arch/arm64/aarch64}" "${qemu[@]}" \
		</dev/null >"$tmp/qemu" 2>&1 &
	qemu_pid=$!
	wait "$qemu_pid" || status=$?
	qemu_pid=''
	exec 3>&- 4>&- 5>&-
	wait

	[ ! -s "$tmp/3" ] || exit "$(<"$tmp/3")"
	tail -qn 40 "$log" "$tmp/qemu" >&2 2>/dev/null || true
	((status != 124)) || die "no result after $limit s" 124
	die "the guest stopped without an exit status"
}
