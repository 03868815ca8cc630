import logo from './logo.svg';

export function Brand() {
  return (
    <div class="brand">
      <img src={logo} alt="" width={26} height={26} />
      MCP Catalog
    </div>
  );
}
