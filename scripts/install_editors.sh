#!/bin/sh
# Installs the editors that `make test-editors` drives: from Debian's packages (as root) and from conda-forge.
set -eu
cd "$(dirname "$0")/.."

packages="chromium fonts-dejavu-core emacs-nox elpa-eglot elpa-cmake-mode"
if ! dpkg -s $packages >/dev/null 2>&1; then
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $packages
fi

if [ ! -x .tools/editors/bin/nvim ] || [ ! -d .tools/editors/share/code-server ]; then
  micromamba create -qy -p "$PWD/.tools/editors" -c conda-forge 'code-server>=4.100,<5' 'nvim>=0.11,<1'
fi
