func store(_ tray: Tray, in vault: Vault) async {
    await vault.keep(tray)
}
