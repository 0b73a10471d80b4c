struct Tray {
    var kind = Kind()
}
