package struct Packet {
    var kind: Kind
}

private class Label {}

func label(for vault: Vault, _ label: sending Any) async {
    let own = Label()
    await vault.keep(own) // race
    _ = [own]
}
