struct Kind {
    var days = 7
}

private struct Label {}

func file(_ packet: Packet, in vault: Vault) async {
    let own = Label()
    await vault.keep(own)
    _ = [own]
}
