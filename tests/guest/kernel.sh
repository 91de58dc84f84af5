# Fetches a packaged kernel into the cache, without installing it. Part of ./boot.
# shellcheck shell=bash disable=SC2154

# Prints the packages of kernel $1, or nothing if apt has none.
kernel_packages() {
	local version=${1%-*} meta package
	local prefix=linux-image-$version. flavour=$debian_arch${1#"$version"}
	[ "$1" != distribution ] || prefix=linux-image-
	for meta in "linux-image-$version-$flavour" "linux-image-$flavour" "linux-image-generic${1#"$version"}"; do
		package=$(kernel_dependencies "$meta" | grep -m1 '^linux-image-[0-9]') || continue
		[[ $package == "$prefix"* ]] || continue
		echo "$package"
		kernel_dependencies "$meta" "$package" | grep -E '^linux-(modules|binary|base)-.*[0-9]' || true
		return
	done
}

kernel_dependencies() {
	LC_ALL=C apt-cache "${apt_options[@]}" depends "$@" 2>/dev/null | awk '$1 == "Depends:" { print $2 }' | sort -u
}

# Downloads into the working directory. Status 77: there is no such kernel.
kernel_download() {
	local packages
	mapfile -t packages < <(kernel_packages "$1")
	((${#packages[@]})) || return 77
	echo "guest: fetching ${packages[*]}" >&2
	apt-get "${apt_options[@]}" -qq -o APT::Sandbox::User=root download "${packages[@]}" >&2
}

# QEMU boots the bare ELF (PVH), which saves decompressing under emulation. The boot header gives
# the payload's place; its last four bytes are a size.
kernel_extract_elf() {
	local unpack=xz setup_sectors offset length
	! grep -q '^CONFIG_KERNEL_ZSTD=y' "$1/config" || unpack=zstd
	setup_sectors=$(od -An -tu1 -j$((0x1f1)) -N1 "$1/vmlinuz")
	read -r offset length < <(od -An -tu4 -j$((0x248)) -N8 "$1/vmlinuz")
	dd if="$1/vmlinuz" iflag=skip_bytes,count_bytes bs=1M status=none \
		skip=$(((setup_sectors + 1) * 512 + offset)) count=$((length - 4)) |
		$unpack -dc >"$1/vmlinux"
}

# Unpacks the packages in the working directory into ./out, with the modules that tests use.
kernel_unpack() {
	local package from release file to
	local wanted='mm|lib|crypto|net/9p|fs/(9p|netfs|fscache|ext4|jbd2|mbcache|fuse|overlayfs|xfs)'
	wanted+='|drivers/(virtio|char/virtio|block/(virtio|zram|loop|brd))'

	for package in ./*.deb; do dpkg -x "$package" .; done
	from=$(echo lib/modules/*)
	[ -d "$from" ] || from=$(echo usr/lib/modules/*)
	release=${from##*/} to=$PWD/out/lib/modules/${from##*/}
	mkdir -p "$to" out/proc
	for file in vmlinuz config; do # newer packages keep both beside the modules
		mv "boot/$file-$release" "out/$file" 2>/dev/null || mv "$from/$file" out/
	done
	[ "$arch" != x86_64 ] || kernel_extract_elf out

	(cd "$from" && find kernel -type f | grep -E "^kernel/($wanted)" | cpio -pd --quiet "$to")
	find "$to" -name '*.xz' -exec xz -d {} +
	find "$to" -name '*.zst' -exec zstd -qd --rm {} +
	"$busybox" depmod -b out "$release"
	cp "$sysroot$busybox" out/
}

# $1 is a kernel's name, or the absolute path of a directory of packages; $2 is where it goes.
kernel_fetch() (
	mkdir "$tmp/fetch" && cd "$tmp/fetch" || exit
	apt_options=()
	[[ $1 == /* || $arch == x86_64 ]] || apt_use_architecture "$debian_arch" "$tmp/apt"
	if [[ $1 == /* ]]; then
		cp "$1"/*.deb . || die "no packages in $1"
	elif ! kernel_download "$1"; then
		# The lists may be stale or absent.
		((EUID != 0)) || apt-get "${apt_options[@]}" -qq update >&2 || true
		kernel_download "$1" || case $? in
		77) die "apt offers no $1 kernel" 77 ;;
		*) die "cannot download the $1 kernel" ;;
		esac
	fi
	kernel_unpack
	mv -T out "$2" 2>/dev/null || [ -d "$2" ] # another run may have got there first
)

# Turns $image into a path, and sets $kernel_dir, which is empty for a bare image.
kernel_prepare() {
	local source=$kernel name=$kernel
	if [[ $kernel =~ ^([0-9]+\.[0-9]+(-16k)?|distribution)$ ]]; then
		[ "$arch" = x86_64 ] || name+=-$arch
	elif [ -d "$kernel" ]; then
		source=$(realpath -- "$kernel")
		name=debs-$(cd "$source" && echo ./*.deb | cksum | cut -d' ' -f1)
	elif [ -f "$kernel" ]; then
		image=$kernel kernel_dir=''
		return
	else
		die "unknown kernel: $kernel"
	fi
	kernel_dir=$cache/$name image=$cache/$name/$image
	[ -d "$kernel_dir" ] || kernel_fetch "$source" "$kernel_dir"
}
