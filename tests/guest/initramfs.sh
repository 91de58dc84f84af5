# Packs ./initramfs/, the modules that reach this machine's files, and the settings. Part of ./boot.
# shellcheck shell=bash disable=SC2154

# Quotes for a POSIX shell.
quote() {
	local word
	for word; do printf "'%s' " "${word//\'/\'\\\'\'}"; done
}

# Prints the files of the named modules in load order; built-in ones have none.
initramfs_modules() {
	[ -z "$kernel_dir" ] || awk -v want="$*" -v dir="$(echo "$kernel_dir"/lib/modules/*)" '
		function load(m,  d, n, i) {
			if (!(m in deps) || seen[m]++) return
			n = split(deps[m], d)
			for (i = 1; i <= n; i++) load(name(d[i]))
			print dir "/" file[m]
		}
		function name(p) { gsub(/.*\/|\.ko(\.xz)?:?$/, "", p); return p }
		{ m = name($1); file[m] = $1; sub(/:$/, "", file[m]); $1 = ""; deps[m] = $0 }
		END { n = split(want, w); for (j = 1; j <= n; j++) load(w[j]) }
	' "$kernel_dir"/lib/modules/*/modules.dep
}

# Writes $tmp/initrd, which runs the command in the arguments.
initramfs_build() {
	local root=$tmp/root modules=(virtio_pci virtio_console 9pnet_virtio 9p) order=10 file

	mkdir -p "$root"/{bin,dev,host,modules,proc}
	cp "$sysroot$busybox" "$root/bin/busybox"
	cp "$here"/initramfs/* "$root/"

	((disk == 0)) || modules+=(virtio_blk crc32c_generic ext4)
	((balloon == 0)) || modules+=(virtio_balloon)
	[[ -z $dumps ]] || modules+=(qemu_fw_cfg)
	while read -r file; do
		xz -dcf "$file" >"$root/modules/$order.ko"
		order=$((order + 1))
	done < <(initramfs_modules "${modules[@]}")

	cat >"$root/settings" <<-END
		cwd=$(quote "$(pwd -P)") kernel_dir=$(quote "${kernel_dir:+$(realpath "$kernel_dir")}")
		disk=$disk cgroup=$cgroup balloon=$balloon dumps=${dumps:+1} busybox=$(quote "$busybox")
		path=$(quote "$guest_path") home=$(quote "$HOME") sysroot=$(quote "${sysroot:+$(realpath "$sysroot")}")
		initrd=$(quote "$tmp/initrd")
		shares=$(quote "$(quote "${shares[@]}")") command=$(quote "$(quote "$@")")
	END
	(cd "$root" && find . | cpio -o -H newc -R 0:0 --quiet) >"$tmp/initrd"
}
