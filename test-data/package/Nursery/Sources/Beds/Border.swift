import Seeds
@preconcurrency import Shed

nonisolated func edge(with spade: Spade, in vault: Vault) async {
    await vault.keep(spade)
}
