"""A process's file and network calls, through strace."""

import re

from tests.support import program

_CHANGES = "creat|mkdir|mkdirat|mknod|mknodat|rename|renameat|renameat2|link|linkat|symlink|symlinkat|truncate"


def strace(file):
    """The prefix of a traced command. With -D the command stays our child, and killing it ends the trace."""
    return program("strace"), "-D", "-f", "--seccomp-bpf", "-qq", "-e", "trace=%file,%network", "-o", str(file)


def file_writes(trace):
    """Every attempt, failed ones too, to create a file or open one for writing."""
    pattern = rf"^\d+ +(?:(?:{_CHANGES})\(|open\w*\(.*O_(?:WRONLY|RDWR|CREAT|TMPFILE)).*"
    return re.findall(pattern, trace, re.MULTILINE)


def outbound_calls(trace):
    """Every attempt to connect or to send a datagram, name look-ups included."""
    return re.findall(r"^\d+ +(?:connect\(|send\w*\(.*sa_family=AF_INET).*", trace, re.MULTILINE)
