import CSoil
import Seeds
import Shed

class Bed {}

nonisolated func sow(_ bed: Bed, _ packet: Packet, _ spade: Spade, in vault: Vault) async {
    await vault.keep(bed)
    await vault.keep(packet)
    await vault.keep(spade) // race
}

nonisolated func test(_ acidity: Acidity, _ sample: Sample, in vault: Vault) async {
    await vault.keep(acidity)
    await vault.keep(sample) // race
}
