package wire

// BorrowedTokenHeader tells /mcp that nobody chose the token: fleetctl found the admin's on its own machine.
const BorrowedTokenHeader = "Phonefleet-Borrowed-Token"
