# Lets apt see another architecture's packages, while this machine's own state stays as it is.
# shellcheck shell=bash

# Sets $apt_options, with which apt knows only architecture $1 and has nothing installed.
# $2 holds its state.
apt_use_architecture() {
	mkdir -p "$2"/{archives,lists}/partial
	: >"$2/status"
	cat >"$2/apt.conf" <<-END
		APT::Architecture "$1";
		APT::Architectures { "$1"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Dir::Cache "$2";
		Dir::State "$2";
		Dir::State::status "$2/status";
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	END
	apt_options=(-c "$2/apt.conf")
	apt-get "${apt_options[@]}" -qq update >&2 || true # one unreachable repository fails it
}
