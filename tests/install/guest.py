"""A Debian tree, and the same tree booted under qemu with no network device."""

import re
import shlex
import socket
import subprocess
import time
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

PACKAGES = "systemd,systemd-sysv,dbus,udev,sudo,python3-venv,python3-aiosmtpd,curl"
KERNEL = "linux-image-cloud-amd64"
# What is compiled outside the guest must suit its processor. pip has only the wheels on the disk.
ENVIRONMENT = "NUMBA_CPU_NAME=generic PIP_NO_INDEX=1 PIP_FIND_LINKS=/srv/wheels"
SHELL_UNIT = """\
[Service]
ExecStartPre=stty -F /dev/ttyS1 -echo -opost -icanon
ExecStart=/bin/sh -c 'exec sh </dev/ttyS1 >/dev/ttyS1 2>&1'
KillSignal=SIGKILL
[Install]
WantedBy=multi-user.target
"""


class Guest:
    """The tree, its disk and the sockets of the machine, all in one folder."""

    def __init__(self, folder: Path):
        self.folder, self.tree = folder, folder / "tree"

    def bootstrap(self, mirror):
        include = f"--include={PACKAGES},{KERNEL}"
        words = ["debootstrap", "--variant=minbase", include, "bookworm", self.tree]
        subprocess.run([*words, *filter(None, [mirror])], check=True)

    def on_host(self, path):
        return self.tree / path.lstrip("/")

    def write(self, path, text):
        file = self.on_host(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def add_unit(self, name, text):
        self.write(f"/etc/systemd/system/{name}.service", text)
        self.natively(f"systemctl enable {name}")

    def natively(self, script):
        """Run a script in the tree before it is booted, at the host's own speed."""
        print(f"chroot# {script}", flush=True)
        settings = ["env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", *ENVIRONMENT.split()]
        inside = ["chroot", self.tree, *settings, "sh", "-ec", script]
        subprocess.run(["unshare", f"--mount-proc={self.tree}/proc", *inside], check=True)

    def prepare(self):
        self.write("/etc/hostname", "localhost\n")
        self.write("/etc/hosts", f"127.0.0.1 localhost {socket.gethostname()}\n")
        self.write("/etc/environment", ENVIRONMENT.replace(" ", "\n") + "\n")
        self.write("/etc/sudoers.d/trial", "Defaults env_file=/etc/environment\n")
        defaults = f"[Manager]\nDefaultEnvironment={ENVIRONMENT}\n"
        self.write("/etc/systemd/system.conf.d/trial.conf", defaults)
        self.add_unit("trial-shell", SHELL_UNIT)

    def boot(self):
        disk, folder = self.folder / "disk.img", self.folder
        subprocess.run(["mke2fs", "-qF", "-t", "ext4", "-d", self.tree, disk, "6G"], check=True)
        [kernel], [initrd] = self.tree.glob("boot/vmlinuz-*"), self.tree.glob("boot/initrd.img-*")
        options = f"""-accel tcg -cpu Nehalem -smp 1 -m 2G -nic none -display none -daemonize
            -pidfile {folder}/qemu.pid -kernel {kernel} -initrd {initrd}
            -append 'root=/dev/vda rw console=ttyS0 quiet mitigations=off'
            -drive file={disk},format=raw,if=virtio,cache=unsafe
            -serial file:{folder}/console.log -serial unix:{folder}/shell,server,nowait"""
        subprocess.run(["qemu-system-x86_64", *shlex.split(options)], check=True)
        self.boot_id()

    def reboot(self):
        before = self.boot_id()
        self.soon("reboot")
        while self.boot_id() == before:
            time.sleep(5)

    def soon(self, verb):
        self.run(f"systemd-run --on-active=2 --timer-property=AccuracySec=1 systemctl {verb}")

    def boot_id(self):
        """Wait for the shell, and give the number by which the kernel knows this boot."""
        for _ in range(60):
            with suppress(TimeoutError):
                return self.run("cat /proc/sys/kernel/random/boot_id", limit_s=10)
        raise TimeoutError(f"It did not boot. See {self.folder}/console.log.")

    def run(self, script, limit_s=1800):
        """Run a script as root in the booted guest, and give what it printed. It must succeed."""
        started_s, mark = time.monotonic(), f"mark-{time.time_ns()}"
        print(f"guest# {script[:500]}", flush=True)
        encoded = b64encode(script.encode()).decode()
        command = f'sh -ec "$(echo {encoded} | base64 -d)" </dev/null 2>&1'
        line = f"\n{{ echo {mark}; {command}; echo {mark} $?; }} | cat\n"  # cat hides the terminal
        with socket.socket(socket.AF_UNIX) as shell:
            shell.settimeout(limit_s)
            shell.connect(str(self.folder / "shell"))
            shell.sendall(line.encode())
            heard, reply = b"", re.compile(rf"(?s){mark}\n(.*){mark} (\d+)\n")
            while not (found := reply.search(heard.decode(errors="replace"))):
                heard += (more := shell.recv(65_536))
                assert more, "qemu has ended."
        printed, code = found.groups()
        print(f"{printed}[{time.monotonic() - started_s:.0f} s]", flush=True)
        assert code == "0", f"It ended with the code {code}."
        return printed

    def put(self, path, content):
        """Write a file in the booted guest."""
        self.run(f"echo {b64encode(content).decode()} | base64 -d > {path}")

    def wait_until(self, condition, limit_s=1500):
        """Wait for a command to succeed. The guest keeps the time, so its shell is freed again."""
        loop = shlex.quote(f"until {condition}; do sleep 5; done")
        return self.run(f"timeout {limit_s} sh -c {loop}")
